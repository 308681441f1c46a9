# @package _global_
# Triple-BERT on routes; deeppool.yaml here and ../triple_bert.yaml explain the settings.
defaults:
  - pooling_day/deeppool
  - _self_

model:
  _target_: zoo.models.triple_bert.td3.TripleBert
  policy:
    view: {zones: 32}
    actor:
      width: 64
      rider_width: 8
      qk_widths: [16]
      bert: {layers: 1, heads: 4, feed_forward: 64}
    may_decline: true
  pretrain_epochs: 30
  pretrain_batch: null
  pretrain_prices: true
  pretrain: {learning_rate: [3.0e-3, 1.0e-3], noise: [0.03, 0.03]}
  learning_rate: [1.0e-3, 7.0e-5]
  critic: {width: 32, layers: 1, heads: 2, feed_forward: 64}
  critic_batch: 2
  policy_delay: 4
  policy_weight: 0.1

trainer:
  max_epochs: 70

validation: {every: 25}

smoke:
  model: {pretrain_epochs: 1}
