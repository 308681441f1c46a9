format: 5
name: il
city: city
seed: 0
episodes: 1
animate: false
out: unfinished/street-il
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
  task: street
  name: street
  version: 1
  vehicles: 6
  supply: 1.0
  capacity: 1
  count_passengers: true
  idle: rebalance
  demand: null
  step_s: 60
  start_minute: 1050
  minutes: 30
  max_wait_min: 5
  max_pickup_min: 8
  least_pickup_min: 0.5
  fixed_pickup_min: null
  max_detour_min: 5
  recorded_durations: true
  km_cost: null
  cost_share: 0.08
  cancellation: false
  cancel_base: 0.029
  cancel_per_km: 0.75
  cancel_flat_km: 2.0
  candidates: 6
trainer:
  accelerator: auto
  precision: auto
  devices: 1
  max_epochs: 3
logger:
  kind: csv
model:
  _target_: zoo.models.il.street.StreetIL
  value:
    embedding: 2
    hidden:
    - 8
    - 8
    twins: 1
    heads: 1
  gamma: 0.97
  charges:
    pickup: 0.15
    bonus: 0.6
    patience: 0.3
  moving:
    margin: 1.0
    rate: 0.3
    rebalances: true
  priced: true
  move_every: 5
  tau: 0.8
  eta: 0.0
  temperature: 0.01
  learning_rate: 0.003
datamodule:
  _target_: zoo.datamodules.street.PlayedStreet
  batch_size: 64
  batches_per_epoch: 3
  moments_per_epoch: 10
  fleets:
  - 1.0
  logged_orders: 1
  behaviour: nearest
  play_every: 1
debug: smoke
command:
- model=il
- scenario=street
- debug=smoke
- trainer.max_epochs=3
- data.path=trips.parquet
- city=city
- scenario.vehicles=6
- model.value.embedding=2
- model.value.hidden=[8,8]
- datamodule.batch_size=64
