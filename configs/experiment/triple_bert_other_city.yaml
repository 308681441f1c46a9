# @package _global_
# The published models, unchanged, in the city of the trips that data.path names, with a fleet sized to it.
defaults:
  - override /scenario: pooling

study:
  tests: {gain: ""}
  metrics: [service_rate]
  rows: [myopic, random, time_priced, bmgq-manhattan, hybrid_sac-manhattan, cevd-manhattan, deeppool-manhattan, iddqn-manhattan,
         triple_bert-manhattan]
