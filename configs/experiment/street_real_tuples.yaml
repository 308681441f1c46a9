# @package _global_
# NondBREM from a GPS log's own rides and moves, played with half the logged shifts. Give data=gps data.path=FILE.
defaults:
  - override /scenario: street

scenario: {supply: 0.5}
data: {split: test}
episodes: 3
study:
  # The fleets are multiples of the half, so that one is the whole logged fleet. The charges come from a validation day.
  shared: >-
    scenario.supply=0.5 datamodule.fleets=[1.0,0.75,1.25,0.9,2.0,1.5] datamodule.logged_orders=200000
    trainer.max_epochs=30 model.charges={pickup:1.5,bonus:10.0,patience:0.2}
  seeds: [0, 1]
  tests: {gain: ""}
  metrics: [profit, service_rate, wait_min, empty_share]
  against: nondbrem
  rows:
    - nearest
    - planner
    - {name: nondbrem, train: model=nondbrem}
    - {name: no filter, train: model=nondbrem model.beta_floor=1.0 model.move_beta=1.0}
    - {name: no REM, train: model=nondbrem model.value.heads=1}
