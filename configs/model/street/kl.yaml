# @package _global_
# IL with a Boltzmann policy and the KL term.
defaults:
  - street/il
  - _self_

model:
  eta: 0.002
  temperature: 0.03
