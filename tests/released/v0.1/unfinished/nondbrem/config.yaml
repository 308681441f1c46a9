name: nondbrem
city: city
seed: 0
episodes: 1
out: unfinished/nondbrem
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
  task: hailing
  name: hailing
  version: 1
  period_min: 10
  resolution: null
  patience: 1
  supply: 1.0
  smoothing: 7
  vehicles: null
  reward_scale: 0.1
trainer:
  accelerator: auto
  precision: auto
  devices: 1
  max_epochs: 3
logger:
  kind: csv
model:
  _target_: zoo.models.nondbrem.module.NondBREM
  embedding: 16
  hidden:
  - 16
  - 16
  twins: 1
  heads: 8
  sees_destination: true
  known_reward: true
  unit_reward: true
  vae_hidden: 48
  vae_latent: 4
  filter_features:
  - destination
  - minutes
  - price
  - one
  filter_samples: 32
  beta_floor: 0.99
  gamma: 0.95
  discount_by_duration: true
  target: shared
  target_update: epoch
  tau: 1.0
  twin_lambda: 0.75
  huber: 1.0
  eta: 2.0
  temperature: 1.0
  learning_rate: 0.003
datamodule:
  _target_: zoo.datamodules.logged.LoggedTuples
  batch_size: 64
  batches_per_epoch: 3
  orders_per_epoch: 1
  replays: 1
  share: 1.0
  supply_jitter: 0.5
  folder: tuples
debug: smoke
command:
- model=nondbrem
- scenario=hailing
- debug=smoke
- data.path=trips.parquet
- city=city
- model.hidden=[16,16]
- datamodule.batch_size=64
- datamodule.folder=tuples
- trainer.max_epochs=3
