task: hailing
name: hailing
version: 1
period_min: 10
resolution: null  # H3; null: 8 in the bundled Manhattan, elsewhere the one at which first_come serves about half
patience: 1  # periods in which an order can be taken
supply: 1.0  # the fleet, as a share of the vehicles that an average day's orders would keep busy, or of a GPS log's
smoothing: 7  # periods over which that number is averaged
vehicles: null  # a fixed fleet, in place of supply
reward_scale: 0.1
