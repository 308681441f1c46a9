name: triple_bert_paper
city: city
seed: 0
episodes: 1
out: unfinished/triple_bert_paper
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
  max_epochs: 4
logger:
  kind: csv
model:
  _target_: zoo.models.triple_bert.td3.TripleBert
  policy:
    view:
      published_inputs: true
      whole_fleet: true
      shortlist: null
      zones: 0
    actor:
      width: 4
      rider_width: 2
      qk_widths:
      - 4
      - 4
      pair_width: 0
      bert:
        layers: 1
        heads: 2
        feed_forward: 4
    may_decline: false
  discount: 0.99
  trace: null
  tau: 0.005
  shared_weight: 1.0
  vehicle_noise: 0.0
  max_gradient_norm: 1.0
  pretrain_epochs: 3
  pretrain_batch: 2
  pretrain:
    learning_rate:
    - 0.0001
    - 4.4e-09
    noise:
    - 1.0
    - 0.1
  learning_rate:
  - 0.0001
  - 4.4e-09
  noise:
  - 0.01
  - 0.001
  critic:
    width: 4
    layers: 1
    heads: 2
    feed_forward: 4
  critic_batch: null
  price_share: null
  policy_delay: 2
  policy_weight: 1.0
  entropy_weight: 0.05
datamodule:
  _target_: zoo.datamodules.replay.Replay
  batches_per_epoch: 4
  batch_size: 4
  minutes: 10
  episodes: 20
debug: smoke
command:
- debug=smoke
- trainer.max_epochs=3
- data.path=trips.parquet
- city=city
- scenario.vehicles=3
- scenario.minutes=60
- scenario.span_minutes=180
- model.policy.actor.width=4
- model.policy.actor.rider_width=2
- model.policy.actor.qk_widths=[4,4]
- model=triple_bert_paper
- model.policy.actor.bert={layers:1,heads:2,feed_forward:4}
- model.critic={width:4,layers:1,heads:2,feed_forward:4}
- model.pretrain_epochs=3
- trainer.max_epochs=4
