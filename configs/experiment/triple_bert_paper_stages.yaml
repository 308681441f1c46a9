# @package _global_
# Does the published stage 2 improve on a stage 1 that has learned? A tenth of the fleet and of the orders, on the test days.
defaults:
  - override /scenario: pooling

scenario: {vehicles: 100, orders_per_minute: 12.5}
data: {split: test}
episodes: 10
study:
  seeds: [0, 1, 2]
  tests: {gain: ""}
  against: stage 1
  metrics: [reward, service_rate, pickup_min]
  shared: scenario.vehicles=100 scenario.orders_per_minute=12.5
  rows:
    - myopic
    - random
    - name: stage 1
      train: >-
        experiment=qk_attention trainer.max_epochs=40 validation.every=40 validation.episodes=2
        datamodule.episodes_per_epoch=8 datamodule.episodes=160 datamodule.batches_per_epoch=100
    - name: stage 2, untrained
      init: stage 1
      train: experiment=triple_bert_paper_small trainer.max_epochs=1 datamodule.batches_per_epoch=1 model.policy_weight=0
    - name: stage 2, as published
      init: stage 1
      train: experiment=triple_bert_paper_small model.baseline_draws=0 model.critic_prior=false model.entropy_weight=0.05
    - name: with a baseline
      init: stage 1
      train: experiment=triple_bert_paper_small model.critic_prior=false
    - name: with a baseline and a prior
      init: stage 1
      train: experiment=triple_bert_paper_small
