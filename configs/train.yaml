# Train a model, keep the one that does best on the validation days, and compare it with the rules on the test days.
#   dispatch-zoo train model=nondbrem data.path='trips/*.parquet' seed=1 out=runs/mine
# Any field of a group can be set, as in scenario.minutes=120 or trainer.devices=2. -m seed=0,1,2 runs a sweep.

defaults:
  - _self_
  - data: default
  - scenario: street
  - trainer: default
  - logger: csv
  - model: nondbrem
  - experiment: null
  - debug: null

city: null  # manhattan, manhattan-junctions, or a folder from fit-city; null: fitted to your trips, else the scenario's
seed: 0
episodes: 5  # seeds for each test day; 0: save the model untested
workers: null  # the most processes that play the test days; null: one for each core, within OMP_NUM_THREADS and the memory
animate: false  # also write replay.gif: the busiest test hour under the model and the baseline, side by side
out: null  # a new folder; null: under outputs/
resume: null  # a run folder to continue
init: null  # a saved or published model to fine-tune
validation:
  every: 1  # epochs
  episodes: 1
  variants: [{}]  # changes to the scenario; the model with the best mean gain over all of them is kept
