# @package _global_
# Post-decision values, blended with those of a vehicle's cluster and trained as a sum.
defaults:
  - shared/pair_head
  - _self_
  - override /scenario: pooling

model:
  _target_: zoo.models.cevd.module.CEVD
  policy:
    view: {shortlist: 10, zones: 64}  # the zones are the clusters
    actor:
      width: 48
      pair_width: 32
      blend: -0.2  # the paper's lambda: the weight of the neighbours' expected value
      alpha: 1.0  # above 0, neighbours are expected to head elsewhere than the vehicle does
  summed_over: cluster  # or fleet

datamodule:
  batch_size: 4

trainer:
  max_epochs: 180

validation:
  every: 20
