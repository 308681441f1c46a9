# @package _global_
# Discrete SAC for each pair of a vehicle and an order, and a matching on P(accept).
defaults:
  - shared/pair_head
  - _self_
  - override /scenario: pooling

model:
  _target_: zoo.models.hybrid_sac.module.HybridSAC
  policy:
    actor: {width: 48}
    alpha: 2.0  # weight of the entropy, in units of reward
  spare_pairs: 200  # unmatched pairs of a step that the actor also trains on
  noise: [0.02, 0.01]  # on the weight of an accepting pair

datamodule:
  batch_size: 4

trainer:
  max_epochs: 140

validation:
  every: 20
