# @package _global_
# Every hailing method, trained in full and played on the test days.
defaults:
  - override /scenario: hailing

data: {split: test}
study:
  tests: {gain: ""}
  metrics: [income, hindsight_share, response_rate, orrir]
  ranked: true
  against: nondbrem
  rows:
    - first_come
    - random
    - highest_price
    - busiest_destination
    - supply_gap
    - tval
    - tval_tuned
    - hindsight
    - {name: nondbrem, train: model=nondbrem, seeds: [0, 1, 2]}
    - {name: nondbrem_paper, train: model=nondbrem_paper}
    - {name: nondbcq, train: model=nondbcq}
    - {name: il, train: model=il}
    - {name: kl, train: model=kl}
    - {name: kl_offline, train: model=kl_offline}
    - {name: polarb, train: model=polarb}
    - {name: polarb_offline, train: model=polarb_offline}
