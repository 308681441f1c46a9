# @package _global_
# Our best Triple-BERT. docs/methods/triple-bert.md lists its departures from the paper.
defaults:
  - override /scenario: pooling

model:
  _target_: zoo.models.triple_bert.td3.TripleBert
  policy:
    view:
      shortlist: 20  # pairs scored for each order and for each vehicle; null: all
      zones: 32  # the actor BERT's tokens; 0: one for each vehicle and order
    actor:
      width: 48
      rider_width: 8  # of the LSTM, each way
      qk_widths: [16]
      pair_width: 64  # of the MLP on pair features; 0: QK-attention alone, without the known reward
      bert: {layers: 2, heads: 4, feed_forward: 96}
    may_decline: true
  discount: 0.972  # a minute; lower favours short windows
  trace: 0.95  # lambda of the returns
  tau: 0.03  # of the target networks
  shared_weight: 0.2  # of the TD error that all of a step's vehicles share
  vehicle_noise: 3.0  # times `noise`, drawn once for each vehicle
  max_gradient_norm: 5.0

  # Stage 1. A pair of numbers is the stage's first and last value.
  pretrain_epochs: 20
  pretrain_batch: null  # steps of a batch that it uses; null: all
  pretrain: {learning_rate: [3.0e-3, 2.5e-3], noise: [0.4, 0.4]}

  # Stage 2
  learning_rate: [2.5e-3, 1.5e-4]
  noise: [0.4, 0.25]  # on each pair's score
  critic: {width: 32, layers: 1, heads: 2, feed_forward: 64}
  critic_batch: 2  # steps of a batch that the critics see; null: all
  price_share: 1.0  # of an order's dual price, charged to its vehicle
  policy_delay: 2
  policy_weight: 0.5
  entropy_weight: 0.0  # part of the published gradient only

datamodule:
  _target_: zoo.datamodules.replay.Replay
  batches_per_epoch: 30
  batch_size: 6  # steps, each with all its vehicles
  minutes: 90  # of the episode that an epoch adds
  episodes: 10  # kept in replay
  first_episodes: 2
  episodes_per_epoch: 1  # played in step; raise batches_per_epoch with it
  workers: 1  # processes that play the next epoch's episodes during this one's updates; 0: play between epochs

trainer:
  max_epochs: 240  # of both stages together

validation: {every: 40, episodes: 2, variants: [{}, {minutes: 120}]}

smoke:
  scenario: {vehicles: 30, orders_per_minute: 5, minutes: 5, span_minutes: 5}
  model: {pretrain_epochs: 1}
  datamodule: {batches_per_epoch: 4, batch_size: 2, minutes: 8}
  validation: {variants: [{}]}
