# @package _global_
# DeepPool's learning rule, with graph attention over nearby vehicles.
defaults:
  - shared/pair_head
  - _self_
  - override /scenario: pooling

model:
  _target_: zoo.models.bmgq.module.BMGQ
  policy:
    view: {neighbours: 30}

trainer:
  max_epochs: 120

validation:
  every: 20
