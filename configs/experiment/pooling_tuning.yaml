# @package _global_
# The settings that two pooling baselines tried, in short runs, on the validation days.
defaults:
  - override /scenario: pooling

data: {split: validation}
episodes: 2
study:
  shared: trainer.max_epochs=10 validation.episodes=1 validation.variants=[{}]
  tests: {30 minutes: "", 120 minutes: scenario.minutes=120}
  rows:
    - myopic
    - {name: "hybrid_sac, alpha 0.2", train: model=hybrid_sac model.policy.alpha=0.2}
    - {name: "hybrid_sac, alpha 0.07", train: model=hybrid_sac model.policy.alpha=0.07}
    - {name: "hybrid_sac, alpha 0.6", train: model=hybrid_sac model.policy.alpha=0.6}
    - {name: "cevd, blend -0.2", train: model=cevd model.policy.actor.blend=-0.2}
    - {name: "cevd, blend 0.1", train: model=cevd model.policy.actor.blend=0.1}
    - {name: "cevd, blend -0.05", train: model=cevd model.policy.actor.blend=-0.05}
