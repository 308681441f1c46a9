import io

import numpy as np
import pytest
import torch

from tests.building import run_of
from tests.made_up import day_of
from tests.triple_bert.cases import CITY, observations, scenario_of, shaken, small_run
from zoo.errors import ZooError
from zoo.learners.pooling.experience import Step
from zoo.nets.pooling.batch import collate

RNG = np.random.default_rng(0)


def weights_of(module):
    return {name: x.clone() for name, x in module.state_dict().items()}


def changed(module, before):
    return {name for name, x in module.state_dict().items() if not torch.equal(x, before[name])}


@pytest.mark.parametrize("model", ["triple_bert"])
def test_stage_two_trains_the_actors_bert_and_both_critics(model, tmp_path):
    run = small_run(tmp_path, model)
    before = weights_of(run.method)
    run.fit()
    moved = changed(run.method, before)
    for part in ("network.context.bert", "critics.twins.0.bert", "critics.twins.1.bert", "target_critics", "target."):
        assert any(name.startswith(part) for name in moved), part
    first, second = run.epochs.history
    assert "train/critic_loss" not in first and second["train/critic_loss"] > 0
    assert run.validation.best["epoch"] == 2


def test_the_critics_steer_the_actor_through_the_policy_gradient_alone(tmp_path):
    def actor(name, *arguments):
        run = small_run(tmp_path / name, "triple_bert", *arguments)
        run.fit()
        return run.method.network

    other_critics = "model.critic.feed_forward=8"
    assert changed(actor("a"), weights_of(actor("b", other_critics)))
    assert not changed(
        actor("c", "model.policy_weight=0"), weights_of(actor("d", other_critics, "model.policy_weight=0"))
    )


def test_stage_two_begins_with_the_decisions_of_a_saved_stage_one(tmp_path):
    saved = shaken(small_run(tmp_path, "iddqn").method.policy)
    method = small_run(tmp_path, "triple_bert").method
    method.start_from(saved)
    resumed = small_run(tmp_path, "triple_bert").method
    assert resumed.stage == 1
    resumed.load_state_dict(method.state_dict())
    assert method.stage == resumed.stage == 2
    assert method.network.with_bert and not changed(method.target, weights_of(method.network))
    scores = [[policy.act(seen, RNG).score.tolist() for seen in observations()] for policy in (saved, method.policy)]
    assert any(scores[0]) and scores[0] == scores[1]


def test_a_saved_triple_bert_fits_only_a_model_like_itself(tmp_path):
    saved = shaken(small_run(tmp_path, "triple_bert").method.policy)
    method = small_run(tmp_path, "triple_bert").method
    method.start_from(saved)
    assert not changed(method.network, weights_of(saved.network))
    for model in ("iddqn", "triple_bert_paper"):
        with pytest.raises(ZooError, match="init=saved"):
            small_run(tmp_path, model).start_from("saved", saved)


def test_one_step_targets_value_the_online_networks_matching_by_the_target_network(tmp_path):
    no_prices = "model.price_share=0", "model.marginal=false"
    run = small_run(
        tmp_path, "iddqn", *no_prices, "model.trace=null", "+model.policy.view.whole_fleet=true", "model.discount=0.99"
    )
    method = run.method
    method.trainer = run.trainer
    shaken(method.policy)
    run.source.start_epoch(method, RNG)
    records = run.source.episodes[0].steps[1:3]
    batch, following = method.batch(records[:1], records[1:])
    now, then = (Step.of(record) for record in records)

    frames = collate([then.frame])
    valued, expected = method.target(frames), np.zeros(12)
    chosen = method.policy.match(then.frame, method.policy.merit(then.frame))
    assert len(chosen) and len(now.taken)
    expected += 0.99 * valued.wait.numpy()
    expected[then.frame.pair_vehicle[chosen]] += 0.99 * valued.score[chosen].numpy()
    expected[now.frame.pair_vehicle[now.taken]] += now.frame.reward[now.taken].numpy()
    np.testing.assert_allclose(method.one_step_targets(batch, following), expected, atol=1e-5)


def test_leaving_out_the_pairs_that_no_loss_reads_changes_no_gradient(tmp_path):
    run = small_run(tmp_path, "triple_bert", "model.pretrain_epochs=0", "model.policy_weight=1e-9")
    method = run.method
    method.trainer = run.trainer
    shaken(method.policy)
    run.source.start_epoch(method, np.random.default_rng(0))
    batch = run.source.draw()
    assert len(batch.now.frames.pairs) > len(batch.now.taken) > 0
    losses = [method.stage_two_loss(batch, moves_policy) for moves_policy in (False, True)]
    weights = list(method.network.parameters())
    gradients = [torch.autograd.grad(loss, weights, materialize_grads=True) for loss in losses]
    torch.testing.assert_close(*losses)
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)


def test_replay_holds_one_stage_and_survives_a_safe_load(tmp_path):
    run, other = (small_run(tmp_path, "triple_bert", "datamodule.first_episodes=2") for _ in range(2))
    run.fit()
    assert (run.source.stage, len(run.source.episodes)) == (2, 2)
    torch.save(run.source.state_dict(), stored := io.BytesIO())
    other.source.load_state_dict(torch.load(io.BytesIO(stored.getvalue()), weights_only=True))
    np.testing.assert_equal([x.fields for x in other.source.episodes], [x.fields for x in run.source.episodes])


@pytest.mark.parametrize("model", ["triple_bert"])
@pytest.mark.parametrize("orders", [[(0, 0, 1, 5)], [(minute, 0, 5, 5) for minute in range(60)]], ids=["quiet", "full"])
def test_training_copes_with_steps_that_have_no_order_or_no_free_vehicle(model, orders, tmp_path):
    days, scenario = [day_of(orders)], scenario_of(vehicles=1, capacity=1)
    run = run_of([f"model={model}", "debug=smoke"], CITY, scenario, days, days, tmp_path)
    run.fit()
    assert np.isfinite(run.epochs.history[-1]["train/critic_loss"])


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("model.pretrain_epochs=2", "no stage 2"),
        ("model.discount=1.5", "model.discount"),
        ("model.learning_rate=0.001", "two positive numbers"),
        ("model.trace=null", "whole_fleet"),
        ("model.policy_delay=0", "model.policy_delay"),
        ("model.sample=0", "model.sample"),
        ("model.policy.may_decline=false", "triple_bert_paper"),
        ("model.policy.actor.pair_width=0", "dropoffs=false"),
        ("datamodule.variety.fleet=[2,1]", "variety.fleet"),
        ("datamodule.minutes=1", "datamodule.minutes"),
    ],
)
def test_settings_that_cannot_work_are_refused(argument, cause, tmp_path):
    with pytest.raises(ZooError, match=cause):
        small_run(tmp_path, "triple_bert", argument).fit()
