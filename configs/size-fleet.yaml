# Find the smallest fleet that picks up a share of all requests within some minutes, over whole days on the street.
#   dispatch-zoo size-fleet data.path=trips.parquet served=0.9 within_min=8 out=size
# The street's fields can be set, as in scenario.idle=park.

defaults:
  - _self_
  - data: default
  - scenario: null

served: 0.9  # the share of all requests
within_min: 8  # from the request to the pick-up
policies: [nearest]  # each is sized: rules, published names, model folders or my_module.MyPolicy
seats: null  # one number or several, as in [1,4]; above 1, rides are shared; null: scenario.capacity
fleet: null  # all_day, or logged for a share of the logged shifts; null: logged if the data names its vehicles
check_days: null  # the last days, kept back to check the answer; null: those after the first week, up to 7
city: null  # manhattan, or a folder from fit-city; null: a trained policy's own, else fitted to the sizing days
episodes: null  # seeds for each day near the answer; null: from 1 to 4, more where the curve is flat
seed: 0  # the first of them
workers: null  # the most processes that play; null: one for each core, within OMP_NUM_THREADS and the memory
out: null  # a new folder; null: under outputs/
