# @package _global_
# The paper's table 2, and its transfer to Queens, with the published models. data.path names a file of the TLC's
# high-volume for-hire trips; the first hour of each of its days is played.
defaults:
  - override /scenario: pooling

scenario: {start_minute: 0, span_minutes: 60}
study:
  tests:
    Manhattan: data.borough=Manhattan city=manhattan
    Manhattan, 400 vehicles: data.borough=Manhattan city=manhattan scenario.vehicles=400
    Queens: data.borough=Queens
  metrics: [reward, service_rate, delivery_min, detour_min, pickup_min, confirmation_min]
  rows: [myopic, time_priced, deeppool-manhattan, bmgq-manhattan, triple_bert-manhattan]
