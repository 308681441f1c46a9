# @package _global_
# Triple-BERT with the published inputs, sizes, score, targets and gradient. Its stage 1 is iddqn_paper, whose file
# explains those settings. Stage 2 is far beyond a CPU: experiment=triple_bert_paper_stages trains a small one to its end.
defaults:
  - override /scenario: pooling

model:
  _target_: zoo.models.triple_bert.paper.module.PaperTripleBert
  policy:
    view: {authors_units: true}
    actor:
      width: 64
      rider_width: 64
      qk_widths: [128, 256]
      qk_squared: true
      qk_normalised: true
      wait_head: false
      dueling: false
      bert: {layers: 3, heads: 4, feed_forward: 3072}
  discount: 0.99
  tau: 0.005
  max_gradient_norm: 1.0

  # Stage 1
  pretrain_epochs: 500
  pretrain: {learning_rate: [1.0e-4, 4.4e-9], noise: [1.0, 0.0066]}
  reward_scale: 0.1

  # Stage 2
  learning_rate: [1.0e-4, 4.4e-9]
  noise: [0.01, 0.001]  # on the probabilities
  critic: {width: 128, layers: 3, heads: 4, feed_forward: 3072}
  policy_delay: 3
  policy_weight: 1.0
  entropy_weight: 0.05
  baseline_draws: 0
  critic_prior: false

datamodule:
  _target_: zoo.datamodules.transitions.TransitionReplay
  episodes_per_epoch: 2
  minutes: 30
  batches_per_epoch: 15
  transitions: 256  # in a batch of stage 1
  batch_size: 16  # steps in a batch of stage 2
  episodes: 20

trainer:
  max_epochs: 1000

validation: {every: 10, episodes: 1, variants: [{}]}

smoke:
  scenario: {vehicles: 30, orders_per_minute: 5, minutes: 5, span_minutes: 5}
  model: {pretrain_epochs: 1}
  datamodule: {episodes_per_epoch: 1, batches_per_epoch: 4, batch_size: 4, minutes: 10}
