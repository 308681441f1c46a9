# @package _global_
# Independent double DQN with an MLP.
defaults:
  - shared/online_q
  - _self_
  - override /scenario: pooling

model:
  _target_: zoo.models.deeppool.DeepPool

trainer: {max_epochs: 240}
