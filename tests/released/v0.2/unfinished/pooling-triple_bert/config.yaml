format: 5
name: triple_bert
city: city
seed: 0
episodes: 1
animate: false
out: unfinished/pooling-triple_bert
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
  _target_: zoo.models.triple_bert.td3.TripleBert
  policy:
    view:
      dropoffs: true
      shortlist: 20
      zones: 4
    actor:
      width: 8
      pair_width: 8
      rider_width: 8
      qk_widths:
      - 16
      bert:
        layers: 1
        heads: 2
        feed_forward: 8
    may_decline: true
  discount: 0.95
  trace: 0.8
  tau: 0.03
  shared_weight: 0.2
  price_share: 1.0
  marginal: true
  sample: 40
  max_gradient_norm: 5.0
  learning_rate:
  - 0.003
  - 0.0001
  noise:
  - 0.25
  - 0.2
  vehicle_noise: 0.0
  pretrain_epochs: 1
  pretrain_batch: null
  pretrain_prices: true
  pretrain:
    learning_rate:
    - 0.003
    - 0.003
    noise:
    - 0.25
    - 0.25
  critic:
    width: 8
    layers: 1
    heads: 2
    feed_forward: 8
  critic_batch: 4
  policy_delay: 2
  policy_weight: 0.1
datamodule:
  _target_: zoo.datamodules.replay.Replay
  batches_per_epoch: 4
  batch_size: 2
  minutes: 8
  episodes: 32
  first_episodes: 2
  episodes_per_epoch: 1
  workers: 1
  variety:
    minutes:
    - 30
    - 30
    - 30
    - 60
    - 120
    - 120
    share: 0.7
    fleet:
    - 1.0
    - 2.0
    load:
    - 0.15
    - 6.0
    seats:
    - 1
    - 2
    - 3
    - 3
    - 3
    - 4
debug: smoke
command:
- model=triple_bert
- scenario=pooling
- debug=smoke
- trainer.max_epochs=3
- data.path=trips.parquet
- city=city
- scenario.vehicles=3
- scenario.minutes=60
- scenario.span_minutes=180
- model.policy.view.zones=4
- model.policy.actor.width=8
- model.policy.actor.bert={layers:1,heads:2,feed_forward:8}
- model.critic={width:8,layers:1,heads:2,feed_forward:8}
- model.policy.actor.pair_width=8
- datamodule.variety.fleet=[1.0,2.0]
