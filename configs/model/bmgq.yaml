# @package _global_
# Independent double DQN with graph attention over nearby vehicles.
defaults:
  - shared/online_q
  - _self_
  - override /scenario: pooling

model:
  _target_: zoo.models.bmgq.BMGQ
  policy:
    view: {neighbours: 10}
    actor: {message_width: 16}

trainer: {max_epochs: 165}
