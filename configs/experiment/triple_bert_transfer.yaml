# @package _global_
# The published models, unchanged, with other fleets and at another hour.
defaults:
  - override /scenario: pooling

data: {split: test}
episodes: 3
scenario: {span_minutes: 60}
study:
  tests:
    250 vehicles: scenario.vehicles=250
    "500": scenario.vehicles=500
    2,000: scenario.vehicles=2000
    4,000: scenario.vehicles=4000
    1 seat: scenario.capacity=1
    4 seats: scenario.capacity=4
    morning: scenario.start_minute=480
  rows: [myopic, time_priced, deeppool-manhattan, triple_bert-manhattan]
