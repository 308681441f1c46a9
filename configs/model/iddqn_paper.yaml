# @package _global_
# Triple-BERT's stage 1 alone, as the authors' code does it, for their 1,000 episodes.
# zoo/models/triple_bert/paper/config.py explains the settings.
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
      qk_squared: true  # the key, where the paper has a softplus
      qk_normalised: true
      wait_head: false  # an unmatched vehicle scores 0, and leaves no transition
      dueling: false
      bert: null
  reward_scale: 0.1
  discount: 0.99  # a minute
  tau: 0.005
  max_gradient_norm: 1.0
  learning_rate: [1.0e-4, 4.4e-9]  # first and last: it falls by 0.99 an episode
  noise: [1.0, 0.0066]  # epsilon, which falls by 0.99 every second episode

# An epoch is two episodes, and an update for every fourth of their steps.
datamodule:
  _target_: zoo.datamodules.transitions.TransitionReplay
  episodes_per_epoch: 2
  minutes: 30
  batches_per_epoch: 15
  transitions: 256  # in a batch
  episodes: 20  # kept in replay

trainer:
  max_epochs: 500

validation: {every: 25, episodes: 1, variants: [{}]}

smoke:
  scenario: {vehicles: 30, orders_per_minute: 5, minutes: 5, span_minutes: 5}
  datamodule: {batches_per_epoch: 4, minutes: 10}
