# @package _global_
# What the paper's own parts add to triple_bert, in runs of the leaderboard's CPU time, on the test days.
defaults:
  - override /scenario: pooling

data: {split: test}
study:
  tests: {30 minutes: "", 120 minutes: scenario.minutes=120}
  against: triple_bert
  rows:
    - myopic
    - {name: triple_bert, train: model=triple_bert trainer.max_epochs=33, seeds: [0, 1, 2]}
    - {name: no critics, train: model=triple_bert model.policy_weight=0 trainer.max_epochs=38}
    - {name: no stage 2, train: model=iddqn trainer.max_epochs=42}
    - {name: deeppool, train: model=deeppool trainer.max_epochs=62, seeds: [0, 1, 2]}
