# @package _global_
# Our best Triple-BERT. `TripleBertConfig` explains the settings, and docs/methods/triple-bert.md lists its departures.
defaults:
  - iddqn
  - _self_

model:
  _target_: zoo.models.triple_bert.module.TripleBert
  policy:
    view: {zones: 32}  # the actor BERT's tokens
    actor:
      bert: {width: 32, layers: 1, heads: 2, feed_forward: 64}

  # Stage 1
  pretrain_epochs: 10
  pretrain: {learning_rate: [6.0e-3, 4.0e-3], noise: [0.04, 0.04]}

  # Stage 2
  learning_rate: [4.0e-3, 1.0e-4]
  critic: {width: 16, layers: 1, heads: 1, feed_forward: 32}
  critic_batch: 2
  critic_every: 3
  policy_delay: 2
  policy_weight: 0.1

trainer: {max_epochs: 130}  # of both stages together

smoke:
  model: {pretrain_epochs: 1}
