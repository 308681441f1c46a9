# Compare policies on the same days, orders and seeds.
#   dispatch-zoo eval scenario=pooling 'policies=[myopic,runs/mine/model]' data.path=day.csv episodes=3 out=cmp
# Without scenario=, a trained policy plays its own scenario, pooling rules play pooling, and all others play street.
# Any field can be set, as in scenario.minutes=120.

defaults:
  - _self_
  - data: default
  - scenario: null

policies: null  # rules, published names, model folders or my_module.MyPolicy; null: the published models and the rules
city: null  # manhattan, manhattan-junctions, or a folder from fit-city; null: a trained policy's own, else as in training
episodes: 5  # seeds for each day
seed: 0  # the first of them
workers: null  # the most processes that play; null: one for each core, within OMP_NUM_THREADS and the memory
stress: false  # on the street, also give the gains under each harder condition, and under all together
animate: false  # also write replay.gif: the busiest hour under two of the policies, side by side on the map
out: null  # a new folder; null: under outputs/
