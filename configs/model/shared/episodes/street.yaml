# @package _global_
# pooling.yaml here explains the settings.
model: {first_trace: 0.93, trace: 0.5}

datamodule:
  variety: {minutes: [90], share: 0.5, fleet: [0.02, 2.5], load: [0.3, 4.0], seats: null}

smoke:
  scenario: {vehicles: 30, start_minute: 1050, minutes: 10}
