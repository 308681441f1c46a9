# @package _global_
# The paper's table 3: offline methods on a random part of the logged tuples, in short runs.
defaults:
  - override /scenario: hailing

data: {split: test}
episodes: 3
study:
  shared: trainer.max_epochs=8 validation.every=4 model.hidden=[64,64] datamodule.batches_per_epoch=80 datamodule.orders_per_epoch=1 datamodule.replays=1
  seeds: [0, 1]
  tests: {gain: ""}
  rows:
    - first_come
    - {name: nondbrem, train: model=nondbrem}
    - {name: "nondbrem, 50%", train: model=nondbrem datamodule.share=0.5, against: nondbrem}
    - {name: "nondbrem, 25%", train: model=nondbrem datamodule.share=0.25, against: nondbrem}
    - {name: kl_offline, train: model=kl_offline}
    - {name: "kl_offline, 50%", train: model=kl_offline datamodule.share=0.5, against: kl_offline}
    - {name: "kl_offline, 25%", train: model=kl_offline datamodule.share=0.25, against: kl_offline}
    - {name: nondbcq, train: model=nondbcq, seeds: [0]}
    - {name: "nondbcq, 50%", train: model=nondbcq datamodule.share=0.5, against: nondbcq, seeds: [0]}
    - {name: "nondbcq, 25%", train: model=nondbcq datamodule.share=0.25, against: nondbcq, seeds: [0]}
