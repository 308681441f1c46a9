import io

import numpy as np
import pytest
import torch

from tests.triple_bert.cases import observations, shaken, small_run
from zoo.errors import ZooError
from zoo.hub.folder import save_model
from zoo.models.triple_bert.module import policy_gradient_loss
from zoo.nets.segments import log_softmax_in_groups
from zoo.training.run_config import new_config

RNG = np.random.default_rng(0)
WITH_CRITICS = "model.policy_weight=0.1", "model.policy_delay=2", "model.critic_every=1"


def weights_of(module):
    return {name: x.clone() for name, x in module.state_dict().items()}


def changed(module, before):
    return {name for name, x in module.state_dict().items() if not torch.equal(x, before[name])}


def test_stage_two_trains_the_actors_bert_and_both_critics(tmp_path):
    run = small_run(tmp_path, "triple_bert", *WITH_CRITICS)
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
        run = small_run(tmp_path / name, "triple_bert", *WITH_CRITICS, *arguments)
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
    method.prepare_epoch()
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


@pytest.mark.parametrize("init", ["iddqn", "triple_bert"])
def test_a_fine_tuned_model_keeps_its_inputs_and_sizes_and_has_a_bert(init, tmp_path):
    saved = small_run(tmp_path, init, "++model.policy.has_own_city=false", "model.policy.actor.width=6").method.policy
    save_model(tmp_path / "model", saved, {})
    settings = new_config(["model=triple_bert", f"init={tmp_path / 'model'}"])["model"]["policy"]
    policy = type(saved)(saved.city, saved.scenario, **settings)
    assert policy.view.columns == saved.view.columns and policy.settings["actor"]["width"] == 6
    assert policy.network.context is not None


def test_the_policy_gradient_moves_probability_to_the_pair_with_the_higher_advantage():
    logits = torch.zeros(2, requires_grad=True)
    log_p = log_softmax_in_groups(logits, torch.tensor([0, 1]), 2, outside=0.0)  # a half each; the rest is declining
    policy_gradient_loss(torch.tensor([3.0, 1.0]), log_p).backward()
    assert logits.grad.tolist() == pytest.approx([-1 * 0.5 / 2, 1 * 0.5 / 2])


def test_leaving_out_the_pairs_that_no_loss_reads_changes_no_gradient(tmp_path):
    run = small_run(tmp_path, "triple_bert", *WITH_CRITICS, "model.pretrain_epochs=0", "model.policy_weight=1e-9")
    method = run.method
    method.trainer = run.trainer
    shaken(method.policy)
    run.source.start_epoch(method, np.random.default_rng(0))
    batch = run.source.draw()
    assert len(batch.frames.pairs) > len(batch.taken) > 0
    losses = [method.training_step(batch, index) for index in (0, 1)]  # the first moves the actor
    weights = list(method.network.parameters())
    gradients = [torch.autograd.grad(loss, weights, materialize_grads=True) for loss in losses]
    torch.testing.assert_close(*losses)
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)


def test_replay_survives_a_safe_load(tmp_path):
    run, other = (small_run(tmp_path, "triple_bert", "datamodule.episodes=2") for _ in range(2))
    run.fit()
    assert (run.source.stage, len(run.source.episodes)) == (2, 2)
    torch.save(run.source.state_dict(), stored := io.BytesIO())
    other.source.load_state_dict(torch.load(io.BytesIO(stored.getvalue()), weights_only=True))
    np.testing.assert_equal([x.fields for x in other.source.episodes], [x.fields for x in run.source.episodes])


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("model.pretrain_epochs=2", "no stage 2"),
        ("model.discount=1.5", "model.discount"),
        ("model.noise=[0.1,0]", "two positive numbers"),
        ("model.policy_delay=0", "model.policy_delay"),
        ("model.sample=0", "model.sample"),
        ("model.policy.view.zones=0", "view.zones"),
        ("datamodule.minutes=1", "datamodule.minutes"),
    ],
)
def test_settings_that_cannot_work_are_refused(argument, cause, tmp_path):
    with pytest.raises(ZooError, match=cause):
        small_run(tmp_path, "triple_bert", argument).fit()
