# @package _global_
# The paper's figure 2: the squared TD error on a day under the logging policy, and under the model's own decisions.
defaults:
  - override /scenario: hailing

data: {split: test}
episodes: 3
study:
  tests: {gain: ""}
  metrics: [td_offline, td_online]
  rows:
    - first_come
    - {name: nondbrem, train: model=nondbrem}
    - {name: nondbrem_paper, train: model=nondbrem_paper}
    - {name: nondbcq, train: model=nondbcq}
    - {name: kl_offline, train: model=kl_offline}
    - {name: kl, train: model=kl}
    - {name: il, train: model=il}
