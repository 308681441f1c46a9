# @package _global_
# Per-vehicle values, trained through a two-level monotone mixer on the team's TD error.
defaults:
  - shared/pair_head
  - _self_
  - override /scenario: pooling

model:
  _target_: zoo.models.hives.module.Hives
  policy:
    view: {zones: 16, whole_fleet: true}  # the clusters; busy vehicles have values too
    actor: {width: 32, rider_width: 8, pair_width: 32}
  mixer_width: 4
  own_weight: 0.0  # of each vehicle's own TD error
  # One error for a whole step is a weak signal, which these settings keep from being overfitted.
  trace: 0.3
  learning_rate: [2.0e-4, 5.0e-5]

datamodule:
  episodes: 40

trainer:
  max_epochs: 140

validation:
  every: 20
