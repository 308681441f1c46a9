# @package _global_
# The settings that each hailing baseline tried, in short runs, on the validation days. A bare name is the one chosen.
defaults:
  - override /scenario: hailing

data: {split: validation}
episodes: 3
study:
  shared: trainer.max_epochs=14 validation.every=7
  tests: {gain: ""}
  rows:
    - first_come
    - {name: il, train: model=il}
    - {name: "il, gamma 0.9", train: model=il model.gamma=0.9}
    - {name: "il, gamma 0.99", train: model=il model.gamma=0.99}
    - {name: "il, epsilon 0.6", train: model=il model.epsilon=0.6}
    - {name: "il, the paper's state", train: model=il model.sees_destination=false}
    - {name: kl, train: model=kl}
    - {name: "kl, eta 2", train: model=kl model.eta=2.0}
    - {name: "kl, eta 400", train: model=kl model.eta=400}
    - {name: "kl, temperature 0.1", train: model=kl model.temperature=0.1}
    - {name: "kl, eta 2, temperature 1", train: model=kl model.eta=2.0 model.temperature=1}
    - {name: kl_offline, train: model=kl_offline}
    - {name: "kl_offline, no supply jitter", train: model=kl_offline datamodule.supply_jitter=0.0}
    - {name: "kl_offline, no supply jitter, eta 2", train: model=kl_offline datamodule.supply_jitter=0.0 model.eta=2.0}
    - {name: polarb, train: model=polarb}
    - {name: "polarb, gamma 0.9", train: model=polarb model.gamma=0.9}
    - {name: "polarb, step 0.025, gamma 0.9", train: model=polarb model.step=0.025 model.gamma=0.9}
    - {name: "the same, squares of 0.5 km", train: model=polarb model.step=0.025 model.gamma=0.9 model.square_km=0.5}
    - {name: "the same, squares of 3 km", train: model=polarb model.step=0.025 model.gamma=0.9 model.square_km=3}
    - {name: "polarb, step 0.025, gamma 0.6", train: model=polarb model.step=0.025 model.gamma=0.6}
    - {name: "polarb, step 0.025, gamma 0.97", train: model=polarb model.step=0.025 model.gamma=0.97}
    - {name: polarb_offline, train: model=polarb_offline}
    - {name: "polarb_offline, gamma 0.9", train: model=polarb_offline model.gamma=0.9}
    - {name: "polarb_offline, gamma 0.97", train: model=polarb_offline model.gamma=0.97}
    - {name: "polarb_offline, step 0.001", train: model=polarb_offline model.step=0.001}
    - {name: "polarb_offline, step 0.001, gamma 0.6", train: model=polarb_offline model.step=0.001 model.gamma=0.6}
