# @package _global_
# The published model for as long as a few CPU minutes allow.
defaults:
  - override /model: triple_bert_paper

model:
  pretrain_epochs: 16
  pretrain: {learning_rate: [1.0e-4, 7.4e-5], noise: [1.0, 0.86]}
  learning_rate: [1.0e-4, 9.9e-5]

datamodule:
  batches_per_epoch: 4

trainer:
  max_epochs: 17

validation:
  every: 16

episodes: 1
