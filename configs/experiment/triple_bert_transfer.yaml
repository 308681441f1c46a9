# @package _global_
# The published models, unchanged, at another hour and with other fleets.
defaults:
  - override /scenario: pooling

data: {split: test}
episodes: 3
scenario: {span_minutes: 60}
study:
  tests:
    morning: scenario.start_minute=480
    500 vehicles: scenario.vehicles=500
    2,000 vehicles: scenario.vehicles=2000
  rows: [myopic, random, time_priced, deeppool-manhattan, triple_bert-manhattan]
