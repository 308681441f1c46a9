# @package _global_
# What every pooling method is given. `OnlineQConfig`, `RouteView`, `Replay` and `Variety` explain the settings.
defaults:
  - _self_
  - episodes@_global_: pooling  # their length and range of fleets; the scenario's task chooses the file

model:
  policy:
    view: {shortlist: 20, exploring_shortlist: 8}
    actor: {width: 64, pair_width: 64}
  noise: [0.04, 0.03]
  discount: 0.95
  price_share: 1.0
  marginal: true
  tau: 0.03
  sample: 96
  shared_weight: 0.3
  learning_rate: [6.0e-3, 1.5e-4]
  max_gradient_norm: 5.0

datamodule:
  _target_: zoo.datamodules.replay.Replay
  batches_per_epoch: 100
  batch_size: 12  # steps
  minutes: null  # of an episode, at most
  episodes: 64  # kept in replay, at most
  recent_share: 0.3
  first_episodes: 2
  episodes_per_epoch: 2  # played in step; raise batches_per_epoch with it
  workers: 0  # processes that play the next epoch's episodes during this one's updates; 0: play between epochs
  variety: null  # every episode has the scenario's own fleet and length

validation: {every: 65, episodes: 1, variants: [{}]}

smoke:
  datamodule: {batches_per_epoch: 4, batch_size: 2, minutes: 8, first_episodes: 2, episodes_per_epoch: 1}
  validation: {variants: [{}]}
