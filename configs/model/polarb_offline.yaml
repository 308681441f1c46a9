# @package _global_
# polarb from the log alone.
defaults:
  - polarb
  - _self_

model:
  gamma: 0.8

datamodule:
  _target_: zoo.datamodules.logged.LoggedTuples
  replays: 2
  share: 1.0
  supply_jitter: 0.0
  folder: null
