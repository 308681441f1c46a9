# @package _global_
# Triple-BERT for every order of the evening peak: triple_bert-manhattan-rush.
defaults:
  - override /model: triple_bert
  - override /scenario: pooling_rush

model:
  discount: 0.965

datamodule:
  minutes: 50
  batches_per_epoch: 24
  episodes: 16

validation:
  variants: [{}]
