# @package _global_
# The published hailing models on other Manhattan trips, which data.path names.
defaults:
  - override /scenario: hailing

city: manhattan
episodes: 3
study:
  tests: {gain: ""}
  metrics: [hindsight_share]
  ranked: true
  rows: [first_come, random, busiest_destination, supply_gap, tval_tuned, hindsight, kl-manhattan,
         nondbrem_paper-manhattan, nondbrem-manhattan]
