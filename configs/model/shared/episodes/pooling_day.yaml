# @package _global_
# pooling.yaml here explains the settings.
datamodule:
  variety: {minutes: [120], share: 0.2, fleet: [0.4, 2.0], load: null, seats: null}

smoke:
  scenario: {vehicles: 3, start_minute: 1050, minutes: 10}  # with vehicles to spare, every value would be 0
  datamodule: {batch_size: 8, minutes: 30}
