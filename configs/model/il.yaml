# @package _global_
# One double DQN for all vehicles, trained in the simulator.
defaults:
  - override /scenario: hailing

model:
  _target_: zoo.models.il.module.IL
  embedding: 16  # of a destination cell
  hidden: [96, 96]
  sees_destination: true  # as in nondbrem
  known_reward: true  # as in nondbrem
  gamma: 0.95  # for each period of a trip
  tau: 0.05  # of the target network, at each update
  epsilon: 0.1  # share of the cells that choose at random while collecting
  learning_rate: 0.003

datamodule:
  _target_: zoo.datamodules.played.PlayedTuples
  batch_size: 2048
  batches_per_epoch: 60
  orders_per_epoch: 500_000

trainer:
  max_epochs: 14  # with 40 it does worse

validation:
  every: 2

smoke:
  datamodule: {batches_per_epoch: 3, orders_per_epoch: 1}
