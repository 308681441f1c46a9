# @package _global_
# Triple-BERT's stage 1 alone, for nearly as much CPU time as both stages get. deeppool.yaml explains the settings.
defaults:
  - deeppool
  - _self_

model:
  _target_: zoo.models.triple_bert.iddqn.IDDQN
  policy:
    actor: {rider_width: 8, qk_widths: [16], bert: null}
    may_decline: true

trainer:
  max_epochs: 252

validation: {every: 63}
