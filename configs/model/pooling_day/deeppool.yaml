# @package _global_
# Independent double DQN on routes; ../deeppool.yaml explains the other settings.
model:
  _target_: zoo.models.deeppool.module.DeepPool
  policy:
    view: {routes: true, shortlist: 6}  # one function values a route before and after an order joins it
    actor: {width: 96}
  price_share: 1.0
  marginal: true  # a vehicle learns what the fleet would lose without it, less the fleet's average
  discount: 0.995
  trace: 0.6
  tau: 0.03
  shared_weight: 1.0
  max_gradient_norm: 5.0
  learning_rate: [3.0e-3, 7.0e-5]
  noise: [0.03, 0.03]
  vehicle_noise: 0.0

datamodule:
  _target_: zoo.datamodules.replay.Replay
  batches_per_epoch: 200
  batch_size: 24  # rounds of matching, each with the vehicles that have a pair
  minutes: 120
  episodes: 16
  first_episodes: 4
  episodes_per_epoch: 4

trainer:
  max_epochs: 150  # as much CPU time as triple_bert has

validation: {every: 50, episodes: 1, variants: [{}]}

smoke:
  scenario: {vehicles: 3, start_minute: 1050, minutes: 10}  # with vehicles to spare, every value would be 0
  datamodule: {batches_per_epoch: 4, batch_size: 8, minutes: 30, first_episodes: 1, episodes_per_epoch: 1}
