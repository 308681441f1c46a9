# @package _global_
# Route values, blended with those of a vehicle's cluster and trained as a sum.
defaults:
  - shared/online_q
  - _self_
  - override /scenario: pooling

model:
  _target_: zoo.models.cevd.CEVD
  policy:
    view: {zones: 64}  # the clusters
    actor:
      blend: 0.1  # the paper's lambda: the weight of the neighbours' expected value
      alpha: 1.0  # above 0, neighbours are expected to head elsewhere than the vehicle does
  summed_over: cluster  # or fleet

trainer: {max_epochs: 105}
