# @package _global_
# The published models beside the rules, on the NeurADP benchmark with 1,000 vehicles.
defaults:
  - override /scenario: pooling_day

data: {split: test}
episodes: 3
study:
  tests: {gain: ""}
  metrics: [reward, service_rate, wait_min, detour_min, income]
  ranked: true
  rows: [myopic, time_priced, deeppool-manhattan-day, cevd-manhattan-day, triple_bert-manhattan-day]
