# @package _global_
# Every stage in seconds. A model's own `smoke` block shrinks it further.
debug: smoke
episodes: 1
trainer:
  max_epochs: 2
validation:
  every: 1
  episodes: 1
