# @package _global_
# Independent double DQN with an MLP. iddqn and triple_bert start from these settings.
defaults:
  - override /scenario: pooling

model:
  _target_: zoo.models.deeppool.module.DeepPool
  policy:
    view:
      dropoffs: true  # one function values a route before and after an order joins it; false: an MLP on pair features
      shortlist: 20  # pairs scored for each order, or for each vehicle where those are fewer; null: all
    actor: {width: 64, pair_width: 64}  # of the embeddings, and of the layer that values them
  discount: 0.95  # a minute, in windows of up to 30 minutes; in those of 120 or more, every four minutes
  trace: 0.8  # lambda of the returns
  tau: 0.03  # of the target networks
  shared_weight: 0.2  # of the TD error that all of a step's vehicles share
  price_share: 1.0  # of an order's dual price, charged to its vehicle
  marginal: true  # a vehicle learns what the fleet would lose without it, less the fleet's average
  sample: 40  # replay keeps so many of a step's matches, of its other vehicles and of the orders left; null: all
  max_gradient_norm: 5.0
  learning_rate: [3.0e-3, 1.0e-4]  # first and last
  noise: [0.25, 0.2]  # on each pair's score
  vehicle_noise: 0.0  # times `noise`, drawn once for each vehicle

datamodule:
  _target_: zoo.datamodules.replay.Replay
  batches_per_epoch: 80
  batch_size: 16  # steps
  minutes: null  # of an episode, at most; null: as drawn below
  episodes: 32  # kept in replay
  first_episodes: 4
  episodes_per_epoch: 2  # played in step; raise batches_per_epoch with it
  workers: 0  # processes that play the next epoch's episodes during this one's updates; 0: play between epochs
  variety:  # null: every episode has the scenario's own fleet and length
    minutes: [30, 30, 30, 60, 120, 120]  # each episode draws one
    share: 0.7  # of the episodes also draw the three below; the others play the scenario's own fleet
    fleet: [0.15, 4.0]  # times its vehicles, from the least to the most
    load: [0.15, 6.0]  # times its orders for each vehicle
    seats: [1, 2, 3, 3, 3, 4]

trainer:
  max_epochs: 376  # nearly as much CPU time as triple_bert has

validation: {every: 94, episodes: 2, variants: [{}, {minutes: 120}]}

smoke:
  scenario: {vehicles: 30, orders_per_minute: 5, minutes: 5, span_minutes: 5}
  datamodule: {batches_per_epoch: 4, batch_size: 2, minutes: 8, first_episodes: 2, episodes_per_epoch: 1}
  validation: {variants: [{}]}
