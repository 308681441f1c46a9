# @package _global_
# The published Triple-BERT, fine-tuned for the one fleet that sees every order: triple_bert-manhattan-rush.
defaults:
  - override /model: triple_bert
  - override /scenario: pooling_rush

init: triple_bert-manhattan

model:
  learning_rate: [1.0e-3, 1.0e-4]

datamodule:
  variety: null
  episodes: 16
  batches_per_epoch: 50

trainer:
  max_epochs: 60

validation:
  every: 30
  variants: [{}]
