# @package _global_
model:
  policy: {view: {exploring_shortlist: 12}}
  first_trace: 0.97
  trace: 0.65

datamodule:
  episodes_per_epoch: 3
  variety:
    minutes: [30, 30, 30, 60, 120, 120]  # each episode draws one
    share: 0.5  # of the episodes also draw the three below; the others play the scenario's own fleet
    fleet: [0.15, 2.5]  # times its vehicles, from the least to the most
    load: [0.2, 5.0]  # times its orders for each vehicle
    seats: [1, 2, 3, 3, 3, 4]

validation: {episodes: 2, variants: [{}, {minutes: 120}]}

smoke:
  scenario: {vehicles: 30, orders_per_minute: 5, minutes: 5, span_minutes: 5}
