# @package _global_
# Triple-BERT for a fleet that sees every order: triple_bert-manhattan-rush.
defaults:
  - override /model: triple_bert
  - override /scenario: pooling_rush

model:
  discount: 0.955

datamodule:
  minutes: 40
  batches_per_epoch: 20
  episodes: 20

trainer:
  max_epochs: 280

validation:
  every: 35
  variants: [{}]
