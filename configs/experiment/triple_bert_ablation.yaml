# @package _global_
# A short run of the default, for comparing settings: add model.price_share=0 or model.policy_weight=0.
defaults:
  - override /model: triple_bert

model:
  pretrain_epochs: 4

trainer:
  max_epochs: 50

validation:
  every: 50
  episodes: 3

episodes: 1
