# @package _global_
# IL with a Boltzmann policy and the KL term.
defaults:
  - il
  - _self_

model:
  _target_: zoo.models.kl.module.KL
  epsilon: 0.0
  eta: 50  # weight of the KL term
  temperature: 0.3  # of the softmax; the mean order is worth 1

trainer:
  max_epochs: 28
