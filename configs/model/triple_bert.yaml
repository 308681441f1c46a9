# @package _global_
# Our best Triple-BERT. docs/methods/triple-bert.md lists its departures from the paper, and deeppool.yaml explains the
# settings that the baselines share.
defaults:
  - deeppool
  - _self_

model:
  _target_: zoo.models.triple_bert.td3.TripleBert
  policy:
    view:
      zones: 32  # the actor BERT's tokens; 0: one for each vehicle and order
    actor:
      rider_width: 8  # of the LSTM, each way
      qk_widths: [16]
      bert: {layers: 1, heads: 4, feed_forward: 64}
    may_decline: true

  # Stage 1. A pair of numbers is the stage's first and last value.
  pretrain_epochs: 8
  pretrain_batch: null  # steps of a batch that it uses; null: all
  pretrain_prices: true  # vehicles pay dual prices in this stage too
  pretrain: {learning_rate: [3.0e-3, 3.0e-3], noise: [0.25, 0.25]}

  # Stage 2
  critic: {width: 32, layers: 1, heads: 2, feed_forward: 64}
  critic_batch: 4  # steps of a batch that the critics see; null: all
  policy_delay: 2  # updates from one in which the critics move the actor to the next
  policy_weight: 0.1  # of that gradient

datamodule:
  workers: 1

trainer:
  max_epochs: 160  # of both stages together

validation: {every: 40}

smoke:
  model: {pretrain_epochs: 1}
