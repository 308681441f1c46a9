# @package _global_
# Triple-BERT's stage 1 alone, for as much CPU time as both stages get. triple_bert.yaml explains the settings.
defaults:
  - override /scenario: pooling

model:
  _target_: zoo.models.triple_bert.iddqn.IDDQN
  policy:
    view: {shortlist: 20}
    actor: {width: 48, rider_width: 8, qk_widths: [16], pair_width: 64, bert: null}
    may_decline: true
  discount: 0.97
  trace: 0.8
  tau: 0.03
  shared_weight: 0.2
  vehicle_noise: 0.0
  max_gradient_norm: 5.0
  learning_rate: [3.0e-3, 1.5e-4]
  noise: [0.4, 0.15]

datamodule:
  _target_: zoo.datamodules.replay.Replay
  batches_per_epoch: 30
  batch_size: 6
  minutes: 90
  episodes: 12
  first_episodes: 2

trainer:
  max_epochs: 350

validation: {every: 50, episodes: 2, variants: [{}, {minutes: 120}]}

smoke:
  scenario: {vehicles: 30, orders_per_minute: 5, minutes: 5, span_minutes: 5}
  datamodule: {batches_per_epoch: 4, batch_size: 2, minutes: 8}
  validation: {variants: [{}]}
