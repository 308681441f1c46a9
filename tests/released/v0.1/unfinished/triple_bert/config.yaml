name: triple_bert
city: city
seed: 0
episodes: 1
out: unfinished/triple_bert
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
  columns: {}
  date_order: null
  timezone: null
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
      shortlist: 20
      zones: 32
    actor:
      width: 8
      rider_width: 8
      qk_widths:
      - 16
      pair_width: 8
      bert:
        layers: 1
        heads: 2
        feed_forward: 8
    may_decline: true
  discount: 0.972
  trace: 0.95
  tau: 0.03
  shared_weight: 0.2
  vehicle_noise: 3.0
  max_gradient_norm: 5.0
  pretrain_epochs: 1
  pretrain_batch: null
  pretrain:
    learning_rate:
    - 0.003
    - 0.0025
    noise:
    - 0.4
    - 0.4
  learning_rate:
  - 0.0025
  - 0.00015
  noise:
  - 0.4
  - 0.25
  critic:
    width: 8
    layers: 1
    heads: 2
    feed_forward: 8
  critic_batch: 2
  price_share: 1.0
  policy_delay: 2
  policy_weight: 0.5
  entropy_weight: 0.0
datamodule:
  _target_: zoo.datamodules.replay.Replay
  batches_per_epoch: 4
  batch_size: 2
  minutes: 8
  episodes: 10
  first_episodes: 2
debug: smoke
command:
- model=triple_bert
- scenario=pooling
- debug=smoke
- data.path=trips.parquet
- city=city
- model.policy.actor.width=8
- model.policy.actor.pair_width=8
- model.policy.actor.bert={layers:1,heads:2,feed_forward:8}
- model.critic={width:8,layers:1,heads:2,feed_forward:8}
- trainer.max_epochs=3
- scenario.vehicles=3
- scenario.minutes=60
- scenario.span_minutes=180
