# @package _global_
# Triple-BERT with the published inputs, sizes, score, targets and gradient. The published budget of 1,000 episodes a
# stage is far beyond a CPU: experiment=triple_bert_paper_short is a run that one can finish.
defaults:
  - override /scenario: pooling

model:
  _target_: zoo.models.triple_bert.td3.TripleBert
  policy:
    view: {published_inputs: true, whole_fleet: true, shortlist: null, zones: 0}
    actor:
      width: 64
      rider_width: 64
      qk_widths: [128, 256]
      pair_width: 0
      bert: {layers: 3, heads: 4, feed_forward: 3072}
    may_decline: false
  discount: 0.99
  trace: null
  tau: 0.005
  shared_weight: 1.0
  vehicle_noise: 0.0
  max_gradient_norm: 1.0
  pretrain_epochs: 1000
  pretrain_batch: 2  # steps, which hold about 256 matches
  pretrain: {learning_rate: [1.0e-4, 4.4e-9], noise: [1.0, 0.1]}  # the rate falls by 0.99 an episode
  learning_rate: [1.0e-4, 4.4e-9]
  noise: [0.01, 0.001]  # on the probabilities
  critic: {width: 128, layers: 3, heads: 4, feed_forward: 3072}
  critic_batch: null
  price_share: null
  policy_delay: 2
  policy_weight: 1.0
  entropy_weight: 0.05

datamodule:
  _target_: zoo.datamodules.replay.Replay
  batches_per_epoch: 30
  batch_size: 16
  minutes: 30
  episodes: 20

trainer:
  max_epochs: 2000

validation: {every: 20, episodes: 1, variants: [{}]}

smoke:
  scenario: {vehicles: 30, orders_per_minute: 5, minutes: 5, span_minutes: 5}
  model: {pretrain_epochs: 1}
  datamodule: {batches_per_epoch: 4, batch_size: 4, minutes: 10}
