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

# From here on, null takes the figure that the city has from a platform's log, or else the one in brackets.
# A pick-up takes (pickup_pace * pickup_stretch * road time + fixed_pickup_min + kerb_min) * a random factor.
pickup_pace: null # (1)
pickup_stretch: null # as real drivers come from farther than the nearest free one; `dispatch` leaves it out (1)
least_pickup_min: 0.5 # of the drive
fixed_pickup_min: null # setting off and finding the rider (the drive within a cell, where cells are coarser than resolution 9)
kerb_min: null # waiting for the rider to get in (0)
pickup_noise: null # the sigma of that factor, which is log-normal with a mean of 1 (0)

# Riders
patience_min: null # half of them give up if no vehicle is assigned for so long (none do)
patience_shape: null # of that Weibull time: the higher, the more alike riders are (1)
unanswered: null # the share of requests that no driver takes up, however many are free (0)

# Limits
max_wait_min: null # for a vehicle to be assigned (5)
max_pickup_min: null # (8)
max_detour_min: 5 # that sharing may add to a rider's time aboard
recorded_durations: true # a ride takes as long as it did in the data, where that is recorded and nobody shares it

# Profit is the fares less `km_cost` for each km driven, empty or not.
upfront_prices: false # true: recorded fares were fixed at the request, so policies see them in place of a quote
km_cost: null # null: `cost_share` of the city's mean fare per km
cost_share: 0.08

# A rider cancels on assignment with probability cancel_base exp(cancel_per_km km), up to `cancel_flat_km` of pick-up.
cancellation: null # (false)
cancel_base: null # (0.029)
cancel_per_km: null # (0.75)
cancel_flat_km: null # (2)

# Harder conditions, of which no policy is told. `stress=true` plays each of them.
pickup_delay_min: 0.0 # added to every pick-up
noise: 0.0 # the sigma of a log-normal factor on the time of each pick-up and ride
slowdown: 1.0 # multiplies the time of every drive
extra_orders: 0.0 # as a share of the day's own, of which they are copies
rejection: 0.0 # the share of offers that drivers turn down; the order waits on for another vehicle

candidates: 6 # an order is paired with so many of its nearest vehicles, and twice as many of the others in reach
