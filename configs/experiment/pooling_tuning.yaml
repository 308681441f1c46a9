# @package _global_
# The settings that each pooling baseline tried, in short runs, on the validation days.
defaults:
  - override /scenario: pooling

data: {split: validation}
episodes: 3
study:
  shared: trainer.max_epochs=40 validation.every=20
  tests: {30 minutes: "", 120 minutes: scenario.minutes=120}
  rows:
    - myopic
    - time_priced
    - {name: hives, train: model=hives}
    - {name: "hives, lower rate", train: "model=hives model.learning_rate=[2e-4,5e-5] datamodule.episodes=40"}
    - {name: "hives, lower rate, trace 0.3", train: "model=hives model.learning_rate=[2e-4,5e-5] datamodule.episodes=40 model.trace=0.3"}
    - {name: "hives, with each vehicle's error", train: model=hives model.own_weight=1}
    - {name: cevd, train: model=cevd}
    - {name: "cevd, blend 0.2, shortlist 20", train: model=cevd model.policy.actor.blend=0.2 model.policy.view.shortlist=20}
    - {name: "cevd, summed over the fleet", train: model=cevd model.summed_over=fleet}
    - {name: hybrid_sac, train: model=hybrid_sac}
    - {name: "hybrid_sac, alpha 0.7", train: model=hybrid_sac model.policy.alpha=0.7}
    - {name: "hybrid_sac, alpha 5", train: model=hybrid_sac model.policy.alpha=5}
    - {name: deeppool, train: model=deeppool}
    - {name: "deeppool, triple_bert's trace and noise", train: "model=deeppool model.trace=0.95 model.vehicle_noise=3 model.noise=[0.4,0.25]"}
    - {name: bmgq, train: model=bmgq}
    - {name: "bmgq, trace 0.95", train: model=bmgq model.trace=0.95}
