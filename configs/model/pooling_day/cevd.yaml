# @package _global_
# CEVD on routes; deeppool.yaml here and ../cevd.yaml explain the settings.
defaults:
  - pooling_day/deeppool
  - _self_

model:
  _target_: zoo.models.cevd.module.CEVD
  policy:
    view: {zones: 64}
    actor: {blend: -0.2, alpha: 1.0}
  summed_over: cluster

trainer:
  max_epochs: 100

validation: {every: 34}
