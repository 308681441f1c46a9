# @package _global_
# The paper's figure 3: the floor of beta, in short runs of nondbrem, on the validation days.
defaults:
  - override /scenario: hailing

data: {split: validation}
episodes: 2
study:
  shared: trainer.max_epochs=8 validation.every=4 model.hidden=[64,64] datamodule.batches_per_epoch=80 datamodule.orders_per_epoch=1
  seeds: [0, 1]
  tests: {gain: ""}
  metrics: [td_online]
  rows:
    - first_come
    - {name: beta 0.8, train: model.beta_floor=0.8}
    - {name: beta 0.85, train: model.beta_floor=0.85}
    - {name: beta 0.9, train: model.beta_floor=0.9}
    - {name: beta 0.95, train: model.beta_floor=0.95}
    - {name: beta 0.99, train: model.beta_floor=0.99}
    - {name: beta 1, train: model.beta_floor=1.0}
