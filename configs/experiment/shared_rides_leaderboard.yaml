# @package _global_
# Every pooling method on the street with four seats, for about the same CPU time, on the test days.
defaults:
  - override /scenario: street

scenario: {capacity: 4, vehicles: 1500}
data: {split: test}
episodes: 2
study:
  shared: scenario.capacity=4 scenario.vehicles=1500
  tests: {gain: ""}
  metrics: [profit, service_rate, wait_min, detour_min]
  ranked: true
  against: triple_bert
  rows:
    - nearest
    - planner
    - time_priced
    - nondbrem-base
    - {name: triple_bert, train: model=triple_bert trainer.max_epochs=32, seeds: [0, 1, 2]}
    - {name: deeppool, train: model=deeppool trainer.max_epochs=56, seeds: [0, 1, 2]}
    - {name: bmgq, train: model=bmgq trainer.max_epochs=38}
    - {name: hives, train: model=hives trainer.max_epochs=42}
    - {name: hybrid_sac, train: model=hybrid_sac trainer.max_epochs=32}
    - {name: cevd, train: model=cevd trainer.max_epochs=26}
