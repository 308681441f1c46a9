# @package _global_
# A tile-coded value for each place, learned by TD in the simulator.
defaults:
  - override /scenario: hailing

model:
  _target_: zoo.models.polarb.module.PolarB
  squares: 5  # shifted tilings, beside the hexagons
  square_km: 1.1
  gamma: 0.8  # a period; 0.9 as published
  step: 0.001  # the published 0.025 is noisier

datamodule:
  _target_: zoo.datamodules.played.PlayedTuples
  batch_size: 2048
  batches_per_epoch: 60
  orders_per_epoch: 1_000_000

trainer:
  max_epochs: 30

smoke:
  datamodule: {batches_per_epoch: 3, orders_per_epoch: 1}
