# @package _global_
# The settings that four pooling baselines tried, in short runs, on the validation days. A bare name is the one chosen.
defaults:
  - override /scenario: pooling

data: {split: validation}
episodes: 3
study:
  shared: trainer.max_epochs=40 validation.every=20
  tests: {30 minutes: "", 120 minutes: scenario.minutes=120}
  rows:
    - myopic
    - random
    - time_priced
    - {name: bmgq, train: model=bmgq}
    - {name: "bmgq, trace 0.95", train: model=bmgq model.trace=0.95}
    - {name: hybrid_sac, train: model=hybrid_sac}
    - {name: "hybrid_sac, alpha 0.7", train: model=hybrid_sac model.policy.alpha=0.7}
    - {name: "hybrid_sac, alpha 5", train: model=hybrid_sac model.policy.alpha=5}
    - {name: cevd, train: model=cevd}
    - {name: "cevd, blend 0.2, shortlist 20", train: model=cevd model.policy.actor.blend=0.2 model.policy.view.shortlist=20}
    - {name: "cevd, summed over the fleet", train: model=cevd model.summed_over=fleet}
    - {name: hives, train: model=hives}
    - {name: "hives, trace 0.8", train: model=hives model.trace=0.8}
    - name: hives, the shared settings
      train: model=hives model.trace=0.8 model.learning_rate=[3e-3,1.5e-4] datamodule.episodes=12
    - name: hives, the shared settings and each vehicle's own error
      train: model=hives model.trace=0.8 model.learning_rate=[3e-3,1.5e-4] datamodule.episodes=12 model.own_weight=1
