# @package _global_
# The authors' stage 1 with settings under which it learns. QK-attention is still a pair's whole Q: it is given no reward,
# no pick-up time and no shortlist.
defaults:
  - override /model: iddqn_paper

model:
  policy:
    view: {authors_units: false}
    actor: {rider_width: 16, qk_widths: [128, 64], wait_head: true, dueling: true}
  reward_scale: 1.0
  discount: 0.9
  tau: 0.03
  learning_rate: [2.0e-3, 1.0e-4]
  noise: [1.0e-3, 1.0e-4]

datamodule:
  batches_per_epoch: 200
  transitions: 512
  episodes: 40

trainer:
  max_epochs: 60

validation:
  every: 20
