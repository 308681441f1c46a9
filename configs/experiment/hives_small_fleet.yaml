# @package _global_
# HIVES from the fleet's TD error alone, as in its paper, with a fleet so small that one error says enough.
defaults:
  - override /scenario: pooling

scenario: {vehicles: 16, orders_per_minute: 4, minutes: 60}
data: {split: test}
episodes: 20
study:
  shared: >-
    scenario.vehicles=16 scenario.orders_per_minute=4 scenario.minutes=60 validation.variants=[{}] datamodule.variety=null
    datamodule.episodes_per_epoch=16 datamodule.episodes=160 datamodule.batch_size=64 datamodule.batches_per_epoch=40
    model.sample=null +model.policy.view.whole_fleet=true model.price_share=0 model.marginal=false model.noise=[0.15,0.1]
    model.learning_rate=[2e-3,2e-4] model.first_trace=0.8 trainer.max_epochs=20
  tests: {gain: ""}
  rows:
    - myopic
    - time_priced
    - {name: the fleet's error alone, train: model=hives model.own_weight=0}
    - {name: with each vehicle's own, train: model=hives}
