# @package _global_
# What the paper's own parts add to triple_bert: full runs of similar CPU time, on the test days.
defaults:
  - override /scenario: pooling

data: {split: test}
study:
  seeds: [0, 1]
  tests: {30 minutes: "", 120 minutes: scenario.minutes=120, rush: scenario=pooling_rush}
  against: triple_bert
  rows:
    - myopic
    - {name: triple_bert, train: model=triple_bert}
    - {name: no actor BERT, train: model=triple_bert model.policy.actor.bert=null model.policy.view.zones=0 trainer.max_epochs=180}
    - {name: no critics, train: model=triple_bert model.policy_weight=0 trainer.max_epochs=216}
    - {name: deeppool, train: model=deeppool}
