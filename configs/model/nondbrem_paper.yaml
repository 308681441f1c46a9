# @package _global_
# NondBREM as published. Sizes, eta and the temperature, which the paper leaves open, are ours.
# zoo/models/nondbrem/config.py explains each setting.
defaults:
  - override /scenario: hailing

model:
  _target_: zoo.models.nondbrem.module.NondBREM
  embedding: 16
  hidden: [96, 96]
  twins: 1
  heads: 8
  sees_destination: false
  known_reward: false
  unit_reward: false
  vae_hidden: 48
  vae_latent: 4
  filter_features: [origin, destination, period, minutes, price]
  filter_samples: null
  beta_floor: 0.9
  gamma: 0.95
  discount_by_duration: false
  target: max
  target_update: batch
  tau: 1.0
  twin_lambda: 0.75
  huber: 1.0
  eta: 640.0
  temperature: 1.0
  learning_rate: 0.001

datamodule:
  _target_: zoo.datamodules.logged.LoggedTuples
  batch_size: 256
  batches_per_epoch: 200
  orders_per_epoch: 500_000
  replays: 2
  share: 1.0
  supply_jitter: 0.0
  folder: null  # where the tuples are kept; null: the user's cache

trainer:
  max_epochs: 24

validation:
  every: 4

smoke:
  datamodule: {batches_per_epoch: 3, orders_per_epoch: 1, replays: 1}
