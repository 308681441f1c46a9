# @package _global_
# Discrete SAC for each pair of a vehicle and an order, and a matching on P(accept).
defaults:
  - shared/online_q
  - _self_
  - override /scenario: pooling

model:
  _target_: zoo.models.hybrid_sac.HybridSAC
  policy:
    view: {zones: 16}
    actor: {zone_width: 16}
    alpha: 0.2  # weight of the entropy, in usual rewards

trainer: {max_epochs: 125}
