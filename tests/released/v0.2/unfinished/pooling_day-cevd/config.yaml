format: 5
name: cevd
city: city
seed: 0
episodes: 1
animate: false
out: unfinished/pooling_day-cevd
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
  task: pooling_day
  name: pooling_day
  version: 1
  vehicles: 3
  benchmark_vehicles: 1000
  sized_to_serve: 0.7
  capacity: 4
  tau_s: 300
  delay_taus: 2
  start_minute: 1050
  minutes: 30
  targets: 500
  recent_requests: 1000
  prune_above: 2000
  candidates: 48
trainer:
  accelerator: auto
  precision: auto
  devices: 1
  max_epochs: 3
logger:
  kind: csv
model:
  _target_: zoo.models.cevd.module.CEVD
  policy:
    view:
      routes: true
      shortlist: 6
      zones: 4
    actor:
      width: 4
      blend: -0.2
      alpha: 1.0
  price_share: 1.0
  marginal: true
  discount: 0.995
  trace: 0.6
  tau: 0.03
  shared_weight: 1.0
  max_gradient_norm: 5.0
  learning_rate:
  - 0.1
  - 0.1
  noise:
  - 0.03
  - 0.03
  vehicle_noise: 0.0
  summed_over: cluster
datamodule:
  _target_: zoo.datamodules.replay.Replay
  batches_per_epoch: 4
  batch_size: 8
  minutes: 30
  episodes: 2
  first_episodes: 1
  episodes_per_epoch: 1
debug: smoke
command:
- model=cevd
- scenario=pooling_day
- debug=smoke
- trainer.max_epochs=3
- data.path=trips.parquet
- city=city
- scenario.minutes=30
- model.policy.actor.width=4
- model.learning_rate=[0.1,0.1]
- datamodule.episodes=2
- model.policy.view.zones=4
