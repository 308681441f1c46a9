# @package _global_
# pooling.yaml here explains the settings.
datamodule:
  variety: {minutes: [120], share: 0.5, fleet: [0.03, 2.0], load: [0.3, 4.0], seats: null}

smoke:
  scenario: {vehicles: 30, start_minute: 1050, minutes: 10}
