# @package _global_
# triple_bert-base: one set of weights for shared rides in any city, from generated worlds and the bundled Manhattan.
defaults:
  - override /model: triple_bert
  - override /scenario: street

scenario: {capacity: 4, vehicles: 1500}
model:
  policy: {has_own_city: false}
  sample: 48
  pretrain_epochs: 20
datamodule:
  batch_size: 20
  batches_per_epoch: 120
  episodes: 96
  first_episodes: 8
  episodes_per_epoch: 8
  variety: {worlds: 64, world_share: 0.82, share: 0.7, seats: [2, 3, 4, 4, 4, 6, 8], minutes: [120]}
trainer: {max_epochs: 80}
validation: {every: 80}  # only the last weights, as Manhattan's validation day cannot speak for other cities

smoke:
  model: {pretrain_epochs: 1}
  datamodule: {variety: {worlds: 1}}
