# @package _global_
# Triple-BERT's stage 1 alone.
defaults:
  - shared/online_q
  - _self_
  - override /scenario: pooling

model:
  _target_: zoo.models.triple_bert.module.IDDQN
  policy:
    view: {riders: 3}
    actor: {order_width: 16, rider_width: 4, qk_widths: [8], bert: null}

trainer: {max_epochs: 165}
