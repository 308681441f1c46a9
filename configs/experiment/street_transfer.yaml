# @package _global_
# The published weights under settings that the leaderboard does not play.
defaults:
  - override /scenario: street

data: {split: test}
episodes: 2
study:
  tests:
    1,500 vehicles: scenario.vehicles=1500
    4,500 vehicles: scenario.vehicles=4500
    steps of 10 s: scenario.step_s=10
    cancellation: scenario.cancellation=true
  rows: [nearest, planner, nondbrem-manhattan-street, nondbrem-base]
