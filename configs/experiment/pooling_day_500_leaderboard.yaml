# @package _global_
# Every pooling method on the NeurADP benchmark's published setting, for about the same CPU time, on the test days.
defaults:
  - override /scenario: pooling_day_500

data: {split: test}
episodes: 2
study:
  tests: {gain: ""}
  metrics: [reward, service_rate, wait_min, detour_min, income]
  ranked: true
  against: triple_bert
  rows:
    - myopic
    - time_priced
    - {name: triple_bert, train: model=triple_bert trainer.max_epochs=27, seeds: [0, 1, 2]}
    - {name: deeppool, train: model=deeppool trainer.max_epochs=50, seeds: [0, 1, 2]}
    - {name: bmgq, train: model=bmgq trainer.max_epochs=30}
    - {name: hives, train: model=hives trainer.max_epochs=35}
    - {name: hybrid_sac, train: model=hybrid_sac trainer.max_epochs=27}
    - {name: cevd, train: model=cevd trainer.max_epochs=24}
