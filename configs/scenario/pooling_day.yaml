task: pooling_day
name: pooling_day
version: 2

# Vehicles start at random nodes. With `vehicles: null` there are `benchmark_vehicles` on the benchmark's days and on
# those drawn from Manhattan, and otherwise as many as `nearest` needs to serve about the share `sized_to_serve`.
vehicles: null
benchmark_vehicles: 1000
sized_to_serve: 0.7
capacity: 4 # a request takes one seat

# A request is picked up within `tau_s`, and dropped off within its direct time plus `delay_taus` times that.
tau_s: 300
delay_taus: 2

start_minute: 0
minutes: 1440

# Each minute, idle vehicles are spread over up to `targets` origins, drawn from the last `recent_requests`.
targets: 500 # 0: they stay where they are
recent_requests: 1000

# In a fleet over `prune_above`, an order is paired with its nearest `candidates` vehicles and a sample of the rest.
prune_above: 2000
candidates: 48
