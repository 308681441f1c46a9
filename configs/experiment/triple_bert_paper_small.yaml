# @package _global_
# The published stage 2 with narrow BERTs and a tenth of the fleet, to follow a model of experiment=qk_attention: give
# that as init=. It has the two changes with which it learns, `baseline_draws` and `critic_prior`.
defaults:
  - override /model: triple_bert_paper

scenario: {vehicles: 100, orders_per_minute: 12.5}

model:
  policy:
    view: {authors_units: false}
    actor:
      rider_width: 16
      qk_widths: [128, 64]
      wait_head: true
      dueling: true
      bert: {layers: 3, heads: 2, feed_forward: 64}
  pretrain_epochs: 0
  reward_scale: 1.0
  discount: 0.5
  tau: 0.03
  learning_rate: [6.0e-4, 4.0e-5]
  critic: {width: 32, layers: 1, heads: 2, feed_forward: 64}
  policy_delay: 1
  entropy_weight: 0.0  # the published bonus would drown a gradient that has a baseline
  baseline_draws: 4
  critic_prior: true

datamodule:
  episodes_per_epoch: 6
  batches_per_epoch: 40
  batch_size: 8
  episodes: 90

trainer:
  max_epochs: 15

validation: {every: 15, episodes: 2}  # only at the end, so that the last weights are the ones saved
