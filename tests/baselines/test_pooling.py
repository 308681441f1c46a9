"""What sets each pooling baseline apart, against values worked out on paper or by plain loops."""

import math

import numpy as np
import pytest
import torch
from torch import tensor

from tests.building import run_of
from tests.made_up import day_of
from tests.triple_bert.cases import CITY, observations, scenario_of, shaken, small_run
from zoo.features.places import nearest_others
from zoo.learners.pooling.explorer import Explorer, Keeping
from zoo.models.cevd.module import summed_td_loss
from zoo.models.deeppool.policy import DeepPoolNetwork
from zoo.models.hybrid_sac.module import actor_loss, lower
from zoo.nets.pooling.batch import collate
from zoo.rules.pooling import Myopic

BASELINES = ["deeppool", "bmgq", "hives", "hybrid_sac", "cevd"]
RNG = np.random.default_rng


def method_and_frames(tmp_path, model, *arguments, steps=(2, 5)):
    method, seen = small_run(tmp_path, model, *arguments).method, observations()
    view = shaken(method.policy).view
    return method, collate([view.frame(seen[step], view.candidates(seen[step])) for step in steps])


def readers_of(network, frames, table, row):
    """The vehicles whose value of waiting depends on this row of this input table."""
    changed = getattr(frames, table).clone()
    changed[row] += 1
    return set((network(frames._replace(**{table: changed})).wait != network(frames).wait).nonzero()[:, 0].tolist())


@pytest.mark.parametrize("model", BASELINES)
def test_an_untrained_baseline_ranks_pairs_by_their_known_reward(model, tmp_path):
    policy, seen = small_run(tmp_path, model).method.policy, observations()[0]
    frame = policy.view.frame(seen, policy.view.candidates(seen))
    torch.testing.assert_close(policy.network(collate([frame])).score, torch.from_numpy(frame.reward))
    assert len(policy.act(seen, RNG(0))) == len(Myopic().act(seen, RNG(0))) > 0


@pytest.mark.parametrize("model", BASELINES)
@pytest.mark.parametrize("orders", [[(0, 0, 1, 5)], [(minute, 0, 5, 5) for minute in range(60)]], ids=["quiet", "full"])
def test_training_copes_with_steps_that_have_no_order_or_no_free_vehicle(model, orders, tmp_path):
    days = [day_of(orders)]
    run = run_of([f"model={model}", "debug=smoke"], CITY, scenario_of(vehicles=1, capacity=1), days, days, tmp_path)
    run.fit()
    assert np.isfinite(list(run.epochs.history[-1].values())[:5]).all()


def test_a_deeppool_vehicle_sees_no_other_and_its_next_action_is_the_matchings(tmp_path):
    method, frames = method_and_frames(
        tmp_path, "deeppool", "model.trace=0", "model.marginal=false", "model.sample=null"
    )
    assert readers_of(method.network, frames, "vehicles", 1) == {1}

    run = small_run(tmp_path, "deeppool")
    method.trainer = run.trainer
    explorer, seen, rng = Explorer(method.policy, method.noise, Keeping()), observations(vehicles=40)[1], RNG(0)
    for _ in range(2):
        explorer.act(seen, rng)
    now, then = explorer.steps[rng]
    expected = np.zeros(len(now.frame.vehicles))
    # The target network is untrained, so it values a pair at its reward, and a vehicle left out at nothing.
    expected[then.frame.pair_vehicle[then.best]] += 0.5 * then.frame.reward[then.best]
    assert 0 < np.count_nonzero(expected) < len(set(seen.pairs.vehicle))
    expected[now.frame.pair_vehicle[now.taken]] += now.frame.reward[now.taken]
    records = method.collector().records([now, then._replace(minute=now.minute + 1)], 0.5, rng)
    np.testing.assert_allclose(records[0]["returns"], expected, rtol=1e-5)


def test_the_nearest_others_are_those_of_a_full_sort():
    xy = np.repeat(RNG(0).random((20, 2)), 3, axis=0)
    found, km = nearest_others(xy, np.arange(60), 7), np.linalg.norm(xy[:, None] - xy, axis=2)
    assert found[:, 0].tolist() == list(range(60)) and all(len(set(row)) == 8 for row in found)
    np.testing.assert_allclose(np.take_along_axis(km, found, axis=1), np.sort(km, axis=1)[:, :8])
    assert nearest_others(xy[:1], np.arange(1), 7).tolist() == [[0]]


def test_graph_attention_hears_a_vehicles_neighbours_and_no_others(tmp_path):
    method, frames = method_and_frames(tmp_path, "bmgq", "model.policy.view.neighbours=3")
    assert frames.neighbours.shape == (len(frames.vehicles), 4) and len(frames.fleet) == 24
    for row in range(24):
        listening = set((frames.neighbours == row).any(dim=1).nonzero()[:, 0].tolist())
        assert readers_of(method.network, frames, "fleet", row) == listening


def test_the_mixer_is_monotone_in_every_vehicle_and_is_no_plain_sum(tmp_path):
    method, frames = method_and_frames(tmp_path, "hives")
    with torch.no_grad():
        for weights in method.mixer.parameters():
            weights.normal_(0, 2)
    slopes = torch.stack(
        [
            torch.autograd.functional.jacobian(lambda q: method.mixer(q, frames), torch.randn(len(frames.vehicles)))
            for _ in range(10)
        ]
    )
    is_own = frames.vehicle_sets.owner == torch.arange(2)[:, None]
    assert (slopes >= 0).all() and not slopes[:, ~is_own].any() and (slopes[:, is_own].amax(dim=0) > 0).all()
    assert not torch.allclose(slopes[0], slopes[1])


def test_the_sac_loss_and_its_minimum():
    loss, entropy = actor_loss(tensor([math.log(3)]), tensor([2.0]), alpha=0.5)
    assert entropy.item() == pytest.approx(0.75 * math.log(4 / 3) + 0.25 * math.log(4))
    assert loss.item() == pytest.approx(-0.5 * entropy.item() - 0.75 * 2)
    logit = tensor([2 / 0.5], requires_grad=True)
    assert torch.autograd.grad(actor_loss(logit, tensor([2.0]), 0.5)[0], logit)[0].item() == pytest.approx(0, abs=1e-6)


def test_sac_matches_on_the_probability_of_accepting_and_trusts_the_lower_critic(tmp_path):
    method, frames = method_and_frames(tmp_path, "hybrid_sac", "model.policy.alpha=2")
    merit = method.policy.merit_of(tensor([2 * math.log(3), -2 * math.log(3)]), frames)
    assert merit[0].item() == pytest.approx(0.75) and merit[1] < 0
    assert readers_of(method.network, frames, "orders", 0) == set(
        (frames.vehicle_sets.owner == 0).nonzero()[:, 0].tolist()
    )

    first = method.network(frames)
    second = first._replace(wait=first.wait + 1, score=first.score - 3)
    low = lower([first, second], frames)
    torch.testing.assert_close((low.wait, low.score), (first.wait, first.score - 2))


def test_cevd_blends_in_what_a_vehicles_neighbours_can_expect(tmp_path):
    settings = ["model.policy.view.zones=3", "model.policy.actor.blend=0.5", "model.policy.actor.alpha=2"]
    method, frames = method_and_frames(tmp_path, "cevd", *settings, steps=(0, 5))
    own, xy = DeepPoolNetwork.forward(method.network, frames), frames.zones.flatten(0, 1)[:, :2]
    options = [[(frames.vehicle_zones[i, 1], own.wait[i])] for i in range(len(own.wait))]
    for i, order, gain in zip(frames.pair_vehicle, frames.pair_order, own.score - frames.reward, strict=True):
        options[i].append((frames.order_zones[order, 1], own.wait[i] + gain))

    def blended(i, zone, value):
        expected = []
        for j, theirs in enumerate(options):
            if j != i and frames.vehicle_zones[j, 0] == frames.vehicle_zones[i, 0]:
                chance = torch.stack([2 * (xy[zone] - xy[other]).norm() for other, _ in theirs]).softmax(0)
                expected.append(chance @ torch.stack([worth for _, worth in theirs]))
        return (value + 0.5 * torch.stack(expected).mean()) / 1.5 if expected else value

    estimate = method.network(frames)
    for i, mine in enumerate(options):
        after = estimate.wait[i] + (estimate.score - frames.reward)[frames.pair_vehicle == i]
        torch.testing.assert_close(torch.cat([estimate.wait[[i]], after]), torch.stack([blended(i, *x) for x in mine]))
    assert not torch.allclose(estimate.wait, own.wait)


def test_errors_that_cancel_within_a_group_cost_cevd_nothing():
    q, group = tensor([1.0, 3.0, 5.0, 5.0, 9.0]), tensor([0, 0, 2, 2, 2])
    assert summed_td_loss(q, tensor([2.0, 2.0, 4.0, 2.0, torch.nan]), group, 4).item() == (0 + 4**2 / 2) / 2
