# @package _global_
# The published models, unchanged, in the city of the trips that data.path names, with a fleet sized to it.
defaults:
  - override /scenario: pooling

study:
  tests: {gain: ""}
  metrics: [service_rate]
  rows: [myopic, time_priced, deeppool-manhattan, triple_bert-manhattan]
