# @package _global_
# Every pooling method, for about the same CPU time, on the test days.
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
    - {name: triple_bert, train: model=triple_bert trainer.max_epochs=33, seeds: [0, 1, 2]}
    - {name: deeppool, train: model=deeppool trainer.max_epochs=62, seeds: [0, 1, 2]}
    - {name: bmgq, train: model=bmgq trainer.max_epochs=42}
    - {name: hives, train: model=hives trainer.max_epochs=44}
    - {name: hybrid_sac, train: model=hybrid_sac trainer.max_epochs=32}
    - {name: cevd, train: model=cevd trainer.max_epochs=27}
    - {name: iddqn, train: model=iddqn trainer.max_epochs=42}
