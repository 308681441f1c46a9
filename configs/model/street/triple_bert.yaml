# @package _global_
# Triple-BERT with one seat and a pair head. ../triple_bert.yaml and ../deeppool.yaml explain the settings.
# It leaves idle vehicles to scenario.idle.
model:
  _target_: zoo.models.triple_bert.td3.TripleBert
  policy:
    view:
      shortlist: 8
      zones: 32
    actor:
      width: 48
      rider_width: 8
      qk_widths: [16]
      pair_width: 64
      bert: {layers: 2, heads: 4, feed_forward: 96}
    may_decline: true
  discount: 0.972
  trace: 0.95
  tau: 0.03
  shared_weight: 0.2
  vehicle_noise: 3.0
  max_gradient_norm: 5.0
  pretrain_epochs: 10
  pretrain_batch: null
  pretrain: {learning_rate: [3.0e-3, 2.5e-3], noise: [0.4, 0.4]}
  learning_rate: [2.5e-3, 1.5e-4]
  noise: [0.4, 0.25]
  critic: {width: 32, layers: 1, heads: 2, feed_forward: 64}
  critic_batch: 2
  price_share: 1.0
  policy_delay: 2
  policy_weight: 0.5

datamodule:
  _target_: zoo.datamodules.replay.Replay
  batches_per_epoch: 30
  batch_size: 6
  minutes: 90
  episodes: 10
  first_episodes: 2
  episodes_per_epoch: 1
  workers: 1

trainer:
  max_epochs: 100

validation: {every: 20, episodes: 1, variants: [{}]}

smoke:
  scenario: {vehicles: 30, start_minute: 1050, minutes: 10}
  model: {pretrain_epochs: 1}
  datamodule: {batches_per_epoch: 4, batch_size: 2, minutes: 8}
