# The setting of the benchmark's published scores.
defaults:
  - pooling_day
  - _self_

name: pooling_day_500
vehicles: 500
tau_s: 90
