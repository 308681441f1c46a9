# @package _global_
# NondBCQ as published: twin networks and the squared error in place of REM.
defaults:
  - nondbrem_paper
  - _self_

model:
  twins: 2
  heads: 1
  huber: null

trainer:
  max_epochs: 16
