# @package _global_
# pooling.yaml here explains the settings.
model: {first_trace: 0.85, trace: 0.25}

datamodule:
  episodes_per_epoch: 3
  variety: {minutes: [70], share: 0.2, fleet: [0.4, 1.6], load: null, seats: null}

smoke:
  scenario: {vehicles: 3, start_minute: 1050, minutes: 10}  # with vehicles to spare, every value would be 0
  datamodule: {batch_size: 8, minutes: 30}
