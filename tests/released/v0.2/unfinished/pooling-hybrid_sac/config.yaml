format: 5
name: hybrid_sac
city: city
seed: 0
episodes: 1
animate: false
out: unfinished/pooling-hybrid_sac
resume: null
init: null
validation:
  every: 1
  episodes: 1
  variants:
  - {}
data:
  source: trips
  path: trips.parquet
  columns: null
  keep: null
  occupied: null
  date: null
  date_order: null
  timezone: null
  clock: null
  decimal_mark: null
  encoding: null
  start: null
  end: null
  borough: null
  bbox: null
  validation_days: null
  test_days: null
  split: null
scenario:
  task: pooling
  name: pooling
  version: 1
  vehicles: 3
  start_minute: null
  span_minutes: 180
  orders_per_minute: 5
  thin: true
  orders_per_vehicle: 3.75
  minutes: 60
  start_near_demand: false
  capacity: 3
  count_passengers: false
  max_wait_min: 5
  max_pickup_min: 15
  max_detour_min: 20
  base_reward: 3.0
  km_reward: 1.0
  pickup_cost: 0.05
  late_cost: 1.0
  late_after_min: 40
  added_cost: 0.05
  excess_cost: 0.08333333333333333
  excess_after_min: 40
  reward: null
  prune_above: 2000
  candidates: 24
trainer:
  accelerator: auto
  precision: auto
  devices: 1
  max_epochs: 3
logger:
  kind: csv
model:
  policy:
    view:
      shortlist: 20
    actor:
      width: 4
      pair_width: 4
    alpha: 2.0
  discount: 0.97
  trace: 0.8
  tau: 0.03
  shared_weight: 0.2
  max_gradient_norm: 5.0
  learning_rate:
  - 0.1
  - 0.1
  noise:
  - 0.02
  - 0.01
  vehicle_noise: 0.0
  _target_: zoo.models.hybrid_sac.module.HybridSAC
  spare_pairs: 200
datamodule:
  _target_: zoo.datamodules.replay.Replay
  batches_per_epoch: 4
  batch_size: 2
  minutes: 8
  episodes: 2
  first_episodes: 2
debug: smoke
command:
- model=hybrid_sac
- scenario=pooling
- debug=smoke
- trainer.max_epochs=3
- data.path=trips.parquet
- city=city
- scenario.vehicles=3
- scenario.minutes=60
- scenario.span_minutes=180
- model.policy.actor.width=4
- model.learning_rate=[0.1,0.1]
- datamodule.episodes=2
- model.policy.actor.pair_width=4
