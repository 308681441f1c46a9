# @package _global_
# DeepPool's learning rule, with graph attention over nearby vehicles.
defaults:
  - deeppool
  - _self_

model:
  _target_: zoo.models.bmgq.module.BMGQ
  policy:
    view: {neighbours: 30}

trainer:
  max_epochs: 120

validation:
  every: 20
