# @package _global_
# What each part of nondbrem, and each departure from the paper, is worth: short runs, on the validation days.
defaults:
  - override /scenario: hailing

data: {split: validation}
episodes: 2
study:
  shared: trainer.max_epochs=8 validation.every=4 model.hidden=[64,64] datamodule.batches_per_epoch=80 datamodule.orders_per_epoch=1
  seeds: [0, 1]
  tests: {gain: ""}
  against: nondbrem
  rows:
    - first_come
    - {name: nondbrem, train: model=nondbrem, seeds: [0, 1, 2]}
    - {name: no filter, train: model.beta_floor=1.0}
    - {name: no REM, train: model.heads=1}
    - {name: no KL term, train: model.eta=0}
    - {name: the paper's max, train: model.target=max}
    - {name: the paper's state, train: model.sees_destination=false}
    - {name: no known reward, train: model.known_reward=false}
    - {name: one discount for any trip, train: model.known_reward=false model.discount_by_duration=false, against: no known reward}
    - {name: the paper's reward scale, train: model.unit_reward=false}
    - {name: no supply jitter, train: datamodule.supply_jitter=0}
    - {name: the paper's filter inputs, train: "model.filter_features=[origin,destination,period,minutes,price] model.filter_samples=null"}
    - {name: gamma 0.99, train: model.gamma=0.99}
    - {name: eta 20 at temperature 0.3, train: model.eta=20 model.temperature=0.3}
