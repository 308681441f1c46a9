# @package _global_
# polarb from the log alone.
defaults:
  - polarb
  - _self_

model:
  step: 0.025

datamodule:
  _target_: zoo.datamodules.logged.LoggedTuples
  replays: 2
  share: 1.0
  supply_jitter: 0.0
  folder: null
