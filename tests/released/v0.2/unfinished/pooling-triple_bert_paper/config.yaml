format: 5
name: triple_bert_paper
city: city
seed: 0
episodes: 1
animate: false
out: unfinished/pooling-triple_bert_paper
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
  _target_: zoo.models.triple_bert.paper.both_stages.PaperTripleBert
  policy:
    view:
      published_inputs: true
      authors_units: true
      whole_fleet: true
      shortlist: null
      zones: 0
    actor:
      width: 4
      rider_width: 2
      qk_widths:
      - 4
      - 4
      qk_squared: true
      pair_width: 0
      wait_head: false
      bert:
        layers: 1
        heads: 2
        feed_forward: 4
    may_decline: false
  discount: 0.99
  trace: null
  tau: 0.005
  vehicle_noise: 0.0
  max_gradient_norm: 1.0
  pretrain_epochs: 1
  pretrain:
    learning_rate:
    - 0.0001
    - 4.4e-09
    noise:
    - 1.0
    - 0.0066
  reward_scale: 0.1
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
  policy_delay: 3
  policy_weight: 1.0
  entropy_weight: 0.05
datamodule:
  _target_: zoo.datamodules.transitions.TransitionReplay
  episodes_per_epoch: 1
  minutes: 10
  batches_per_epoch: 4
  transitions: 256
  batch_size: 4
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
