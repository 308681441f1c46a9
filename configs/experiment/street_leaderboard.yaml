# @package _global_
# NondBREM and its baselines on the street, trained in full and played on the test days.
defaults:
  - override /scenario: street

data: {split: test}
episodes: 3
study:
  tests: {gain: ""}
  metrics: [profit, service_rate, wait_min, within_5_min, empty_share]
  ranked: true
  rows:
    - nearest
    - random
    - planner
    - tval
    - polarb
    - nondbrem-manhattan
    - nondbrem-base
    - {name: nondbrem, train: model=nondbrem, seeds: [0, 1, 2]}
    - {name: nondbcq, train: model=nondbcq}
    - {name: il, train: model=il}
    - {name: kl, train: model=kl}
