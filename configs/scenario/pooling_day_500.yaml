# The setting of the benchmark's published scores.
defaults:
  - pooling_day
  - _self_

name: pooling_day_500
benchmark_vehicles: 500
sized_to_serve: 0.3
tau_s: 90
