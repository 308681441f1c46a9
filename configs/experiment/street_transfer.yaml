# @package _global_
# The published weights under settings that neither the leaderboard nor stress=true plays.
defaults:
  - override /scenario: street

data: {split: test}
episodes: 2
study:
  tests:
    4,500 vehicles: scenario.vehicles=4500
    steps of 10 s: scenario.step_s=10
  rows: [nearest, planner, nondbrem-manhattan-street, nondbrem-base]
