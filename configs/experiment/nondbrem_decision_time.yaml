# @package _global_
# The paper's table 4: the median time that the published models take for a period. Run it on a quiet machine.
defaults:
  - override /scenario: hailing

data: {split: test}
episodes: 4
study:
  tests: {gain: ""}
  metrics: [decision_ms]
  rows: [first_come, il-manhattan, nondbcq-manhattan, nondbrem_paper-manhattan, nondbrem-manhattan]
