# @package _global_
# NondBCQ on the street: twin networks and the squared error in place of REM.
defaults:
  - street/nondbrem
  - _self_

model:
  value: {twins: 2, heads: 1}
  huber: null
