task: street
name: street
version: 2

# The fleet. With `vehicles: null` it follows the data: the logged shifts where there are vehicle ids, 3,000 vehicles
# on the benchmark's days, and otherwise as many as `nearest` needs to serve about 90% of the orders.
vehicles: null # a fixed fleet, on shift all day
supply: 1.0 # thins or multiplies a fleet that follows the data
capacity: 1 # seats. With 1, a vehicle carries one order at a time; with more, orders share rides
count_passengers: true # in shared rides, an order takes a seat for each passenger; false: one seat
idle: rebalance # what idle vehicles do if the policy gives no moves: rebalance, park or cruise
demand: null # the orders that policies expect, as a multiple of the city's average day; null: as in the data

# The clock
step_s: 60 # between decisions, from 5
start_minute: 0
minutes: 1440

# Limits
max_wait_min: 5 # for a vehicle to be assigned
max_pickup_min: 8
least_pickup_min: 0.5
fixed_pickup_min: null # added to a pick-up's drive; null: the drive within a cell, where cells are coarser than resolution 9
max_detour_min: 5 # that sharing may add to a rider's time aboard
recorded_durations: true # a ride takes as long as it did in the data, where that is recorded and nobody shares it

# Profit is the fares less `km_cost` for each km driven, empty or not.
upfront_prices: false # true: recorded fares were fixed at the request, so policies see them in place of a quote
km_cost: null # null: `cost_share` of the city's mean fare per km
cost_share: 0.08

# A rider cancels on assignment with probability cancel_base exp(cancel_per_km km), up to `cancel_flat_km` of pick-up.
cancellation: false
cancel_base: 0.029
cancel_per_km: 0.75
cancel_flat_km: 2.0

# Harder conditions, of which no policy is told. `stress=true` plays each of them.
pickup_delay_min: 0.0 # added to every pick-up
noise: 0.0 # the sigma of a log-normal factor on the time of each pick-up and ride
slowdown: 1.0 # multiplies the time of every drive
extra_orders: 0.0 # as a share of the day's own, of which they are copies
rejection: 0.0 # the share of offers that drivers turn down; the order waits on for another vehicle

candidates: 6 # an order is paired with so many of its nearest vehicles, and twice as many of the others in reach
