# @package _global_
# The settings that each hailing baseline tried, in short runs, on the validation days.
data: {split: validation}
episodes: 2
study:
  shared: trainer.max_epochs=14
  tests: {validation gain: ""}
  rows:
    - first_come
    - {name: il, train: model=il}
    - {name: kl, train: model=kl}
    - {name: kl_offline, train: model=kl_offline}
    - {name: polarb, train: model=polarb}
    - {name: polarb_offline, train: model=polarb_offline}
