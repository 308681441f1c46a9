# @package _global_
# Independent double DQN with an MLP on each pair's features, for one fleet. Four baselines start from these settings.
model:
  policy:
    view: {shortlist: 20}  # pairs scored for each order and for each vehicle; null: all
    actor: {width: 64, pair_width: 64}
  discount: 0.97  # a minute
  trace: 0.8  # lambda of the returns
  tau: 0.03  # of the target network
  shared_weight: 0.2  # of the TD error that all of a step's vehicles share
  max_gradient_norm: 5.0
  learning_rate: [3.0e-3, 1.5e-4]  # first and last
  noise: [0.4, 0.15]  # on each pair's score
  vehicle_noise: 0.0  # times `noise`, drawn once for each vehicle

datamodule:
  _target_: zoo.datamodules.replay.Replay
  batches_per_epoch: 30
  batch_size: 6  # steps, each with all its vehicles
  minutes: 90  # of the episode that an epoch adds
  episodes: 12  # kept in replay
  first_episodes: 2

validation: {every: 30, episodes: 1, variants: [{}, {minutes: 120}]}

smoke:
  scenario: {vehicles: 30, orders_per_minute: 5, minutes: 5, span_minutes: 5}
  datamodule: {batches_per_epoch: 4, batch_size: 2, minutes: 8}
  validation: {variants: [{}]}
