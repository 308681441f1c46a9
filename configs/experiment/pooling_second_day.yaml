# @package _global_
# The published pooling models on other Manhattan trips, which data.path names.
defaults:
  - override /scenario: pooling

city: manhattan
episodes: 3
study:
  tests: {gain: ""}
  ranked: true
  rows: [myopic, time_priced, deeppool-manhattan, triple_bert-manhattan]
