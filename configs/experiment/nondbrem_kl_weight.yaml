# @package _global_
# Whether nondbrem_paper's score comes from its TD loss or from its KL term: short runs, on the validation days.
# With gamma 0, the TD loss teaches only an order's price.
defaults:
  - override /scenario: hailing

data: {split: validation}
episodes: 2
study:
  shared: model=nondbrem_paper trainer.max_epochs=8 validation.every=8 model.hidden=[64,64] datamodule.batches_per_epoch=80 datamodule.orders_per_epoch=1 datamodule.replays=1
  tests: {gain: ""}
  rows:
    - first_come
    - {name: eta 640, train: model.eta=640}
    - {name: "eta 640, gamma 0", train: model.eta=640 model.gamma=0, against: eta 640}
    - {name: eta 2, train: model.eta=2}
    - {name: "eta 2, gamma 0", train: model.eta=2 model.gamma=0, against: eta 2}
