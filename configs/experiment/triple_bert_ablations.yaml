# @package _global_
# What each part of triple_bert, and each departure from the paper, is worth: short runs, on the validation days.
defaults:
  - override /scenario: pooling

data: {split: validation}
episodes: 2
study:
  shared: trainer.max_epochs=16 validation.every=16 validation.episodes=1 validation.variants=[{}]
  tests: {30 minutes: "", 120 minutes: scenario.minutes=120}
  against: triple_bert
  rows:
    - myopic
    - random
    - {name: triple_bert, train: model=triple_bert model.pretrain_epochs=3, seeds: [0, 1, 2]}
    - {name: no pre-training, train: model=triple_bert model.pretrain_epochs=0}
    - {name: no actor BERT, train: model=triple_bert model.pretrain_epochs=3 model.policy.actor.bert=null}
    - {name: no QK normalisation, train: model=triple_bert model.pretrain_epochs=3 +model.policy.actor.qk_normalised=false}
    - {name: no policy gradient, train: model=triple_bert model.pretrain_epochs=3 model.policy_weight=0}
    - {name: no prices, train: model=triple_bert model.pretrain_epochs=3 model.price_share=0}
    - {name: no noise for each vehicle, train: model=triple_bert model.pretrain_epochs=3 model.vehicle_noise=0}
    - {name: "the published tokens and start", train: model=triple_bert model.pretrain_epochs=3 model.policy.view.zones=0}
    - {name: iddqn, train: model=iddqn, seeds: [0, 1, 2]}
    - name: one-step targets
      train: model=iddqn model.trace=null +model.policy.view.whole_fleet=true
      against: iddqn
    - {name: the shared error in full, train: model=iddqn model.shared_weight=1, against: iddqn}
    - {name: no declining, train: model=iddqn model.policy.may_decline=false, against: iddqn}
    - {name: no shortlist, train: model=iddqn model.policy.view.shortlist=null, against: iddqn}
    - {name: QK-attention alone, train: model=iddqn model.policy.actor.pair_width=0, against: iddqn}
    - name: QK-attention alone on the published inputs
      train: model=iddqn model.policy.actor.pair_width=0 +model.policy.view.published_inputs=true
      against: iddqn
    - name: the published discount, rate and tau
      train: model=iddqn model.discount=0.99 model.learning_rate=[1e-4,1e-4] model.tau=0.005
      against: iddqn
