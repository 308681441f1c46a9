# @package _global_
# The published Triple-BERT, fine-tuned for the one fleet that sees every order: triple_bert-manhattan-rush.
defaults:
  - override /model: triple_bert
  - override /scenario: pooling_rush

init: triple_bert-manhattan

model:
  learning_rate: [1.5e-3, 1.0e-4]
  first_trace: 0.8

datamodule:
  variety: null
  recent_share: 0.6

trainer:
  max_epochs: 30

validation:
  every: 30
  variants: [{}]
