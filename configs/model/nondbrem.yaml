# @package _global_
# Our NondBREM in the paper's cells (scenario=hailing): the departures from the paper. street/nondbrem.yaml is the default.
defaults:
  - nondbrem_paper
  - _self_
  - override /scenario: street

model:
  sees_destination: true  # the destination's present vehicles and orders are inputs
  known_reward: true  # Q = reward + gamma^periods x network
  unit_reward: true  # the mean order is worth 1, in any currency
  discount_by_duration: true  # gamma^periods in the target
  target: shared  # a state is worth the mean over its vehicles, not its best order
  target_update: epoch
  filter_features: [destination, minutes, price, one]
  filter_samples: 32
  beta_floor: 0.99
  eta: 2.0
  learning_rate: 0.003

datamodule:
  batch_size: 2048
  batches_per_epoch: 120
  supply_jitter: 0.5

trainer:
  max_epochs: 16

validation:
  every: 2
