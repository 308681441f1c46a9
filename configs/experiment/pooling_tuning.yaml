# @package _global_
# The settings that each pooling baseline tried, in short runs, on the validation days.
defaults:
  - override /scenario: pooling

data: {split: validation}
episodes: 2
study:
  shared: trainer.max_epochs=40 validation.every=20
  tests: {30 minutes: "", 120 minutes: scenario.minutes=120}
  rows:
    - myopic
    - time_priced
    - {name: hives, train: model=hives}
    - {name: cevd, train: model=cevd}
    - {name: hybrid_sac, train: model=hybrid_sac}
    - {name: deeppool, train: model=deeppool}
    - {name: bmgq, train: model=bmgq}
