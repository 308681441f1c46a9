# @package _global_
# triple_bert-base: one set of weights for shared rides in any city, from generated worlds and the bundled Manhattan.
defaults:
  - override /model: triple_bert
  - override /scenario: street

scenario: {capacity: 4, vehicles: 1500}
model:
  policy: {has_own_city: false}
  sample: 40
datamodule:
  batch_size: 20
  episodes: 48
  first_episodes: 8
  episodes_per_epoch: 8
  variety: {worlds: 64, world_share: 0.75, share: 0.7, seats: [2, 3, 4, 4, 4, 6, 8], minutes: [120]}

smoke:
  datamodule: {variety: {worlds: 1}}
