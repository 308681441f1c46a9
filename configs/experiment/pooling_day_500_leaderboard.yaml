# @package _global_
# The published models beside the rules, in the setting of the NeurADP benchmark's published scores.
defaults:
  - override /scenario: pooling_day_500

data: {split: test}
episodes: 3
study:
  tests: {gain: ""}
  metrics: [reward, service_rate, wait_min, detour_min, income]
  ranked: true
  rows: [myopic, time_priced, deeppool-manhattan-day-500, cevd-manhattan-day-500, triple_bert-manhattan-day-500]
