task: pooling
name: pooling
version: 1

# Sizes. A null is filled in for the city: on Manhattan as noted, elsewhere from its demand.
vehicles: null # 1000
start_minute: null # 1080: evaluation windows start at 18:00...
span_minutes: null # 120: ...and tile two hours
orders_per_minute: null # 125 if `thin`: a window's orders are thinned at random to this average
thin: true
orders_per_vehicle: 3.75 # in 30 minutes; sizes the fleet, unless `vehicles` does
minutes: 30 # of one window
start_near_demand: null # false: vehicles start at uniformly random nodes. True elsewhere: where orders do
capacity: 3
count_passengers: false # true: an order takes a seat for each passenger

# Limits
max_wait_min: 5
max_pickup_min: 15
max_detour_min: 20

# base_reward + km_reward km - pickup_cost pickup - late_cost late - added_cost added
#   - excess_cost max(0, added - excess_after_min)
base_reward: 3.0
km_reward: 1.0
pickup_cost: 0.05
late_cost: 1.0
late_after_min: 40
added_cost: 0.05
excess_cost: 0.08333333333333333 # 5/60
excess_after_min: 40
reward: null # or the dotted path of your own function

# In a fleet over `prune_above`, an order is paired with its nearest `candidates` vehicles and a sample of the rest.
prune_above: 2000
candidates: 24
