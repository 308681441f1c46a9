# @package _global_
# Each vehicle's value, trained through a two-level monotone mixer too.
defaults:
  - shared/online_q
  - _self_
  - override /scenario: pooling

model:
  _target_: zoo.models.hives.Hives
  policy:
    view: {zones: 16, riders: 3}  # the zones are the clusters
    actor: {rider_width: 8}
  mixer_width: 4
  own_weight: 1.0  # of each vehicle's own TD error

trainer: {max_epochs: 175}
