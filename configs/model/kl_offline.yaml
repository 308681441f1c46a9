# @package _global_
# kl from the log alone.
defaults:
  - kl
  - _self_

datamodule:
  _target_: zoo.datamodules.logged.LoggedTuples
  replays: 2
  share: 1.0
  supply_jitter: 0.5  # as in nondbrem
  folder: null
