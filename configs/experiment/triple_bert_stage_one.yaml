# @package _global_
# The authors' stage 1 for their 1,000 episodes, and the same head with settings under which it learns, on the test days.
defaults:
  - override /scenario: pooling

data: {split: test}
study:
  tests: {gain: ""}
  metrics: [reward, service_rate, pickup_min, detour_min]
  rows:
    - myopic
    - random
    - {name: qk_attention, train: experiment=qk_attention}
    - {name: iddqn_paper, train: model=iddqn_paper}
