format: 5
name: iddqn_paper
city: city
seed: 0
episodes: 1
animate: false
out: unfinished/pooling-iddqn_paper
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
  _target_: zoo.models.triple_bert.paper.stage1.PaperIDDQN
  policy:
    view:
      published_inputs: true
      authors_units: false
      shortlist: null
    actor:
      width: 4
      rider_width: 2
      qk_widths:
      - 4
      - 4
      qk_squared: true
      pair_width: 0
      wait_head: true
      bert: null
      dueling: true
    may_decline: true
  reward_scale: 1.0
  discount: 0.9
  tau: 0.03
  max_gradient_norm: 1.0
  learning_rate:
  - 0.002
  - 0.0001
  noise:
  - 0.001
  - 0.0001
datamodule:
  _target_: zoo.datamodules.transitions.TransitionReplay
  episodes_per_epoch: 2
  minutes: 10
  batches_per_epoch: 4
  transitions: 512
  episodes: 40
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
- experiment=qk_attention
