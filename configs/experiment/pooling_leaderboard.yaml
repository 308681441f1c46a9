# @package _global_
# Every pooling method that a CPU can train, trained in full and played on the test days.
defaults:
  - override /scenario: pooling

data: {split: test}
study:
  tests: {30 minutes: "", 120 minutes: scenario.minutes=120}
  metrics: [reward, service_rate, pickup_min, detour_min]
  ranked: true
  against: triple_bert
  rows:
    - myopic
    - random
    - nearest
    - time_priced
    - {name: triple_bert, train: model=triple_bert, seeds: [0, 1, 2]}
    - {name: deeppool, train: model=deeppool, seeds: [0, 1, 2]}
    - {name: bmgq, train: model=bmgq}
    - {name: hives, train: model=hives}
    - {name: hybrid_sac, train: model=hybrid_sac}
    - {name: cevd, train: model=cevd}
    - {name: iddqn, train: model=iddqn}
