"""What replay keeps of a step."""

import numpy as np
import pytest
import torch

from tests.triple_bert.cases import observations, shaken, small_run, view_of
from zoo.learners.pooling.experience import Batch, Step
from zoo.learners.pooling.sampling import Sampling, sample

RNG = np.random.default_rng


@pytest.fixture(scope="module")
def step():
    """A frame in which some vehicles and some orders are left out of the matching."""
    observation = max(observations(vehicles=14), key=lambda x: len(x.orders) * x.plan.available.sum())
    frame = view_of(zones=6, riders=3, neighbours=2, whole_fleet=True).frame(observation, observation.pairs)
    taken = observation.pairs.match(RNG(0).random(len(frame.pairs)))[:3]
    assert len(taken) == 3 and len(frame.orders) > 5
    return frame, taken


def pairs_of(frame, positions=slice(None)):
    return list(zip(frame.pair_vehicle[positions].tolist(), frame.pair_order[positions].tolist(), strict=True))


def in_whole_step(kept, positions=slice(None)):
    return [(kept.vehicles[v], kept.orders[o]) for v, o in pairs_of(kept.frame, positions)]


@pytest.mark.parametrize("sampling", [Sampling(2), Sampling(2, rivals=True), Sampling(3, True, True), Sampling(None)])
def test_a_sample_keeps_each_row_with_its_vehicle_and_its_order(step, sampling):
    frame, taken = step
    kept = sample(frame, taken, sampling, RNG(0))
    for name in ("fleet_row", "vehicles", "riders", "rider_count", "vehicle_zones"):
        np.testing.assert_array_equal(getattr(kept.frame, name), getattr(frame, name)[kept.vehicles])
    for name in ("orders", "order_zones"):
        np.testing.assert_array_equal(getattr(kept.frame, name), getattr(frame, name)[kept.orders])
    np.testing.assert_array_equal(kept.frame.fleet[kept.frame.neighbours], frame.fleet[frame.neighbours[kept.vehicles]])
    positions = [pairs_of(frame).index(pair) for pair in in_whole_step(kept)]
    np.testing.assert_array_equal(kept.frame.pairs, frame.pairs[positions])
    np.testing.assert_array_equal(kept.frame.reward, frame.reward[positions])
    # A vehicle that was matched must never look as if it had waited.
    assert set(in_whole_step(kept, kept.taken)) == {(v, o) for v, o in pairs_of(frame, taken) if v in kept.vehicles}


@pytest.mark.parametrize("rivals", [False, True])
def test_a_sample_has_so_many_matches_other_vehicles_and_orders_left(step, rivals):
    frame, taken = step
    kept = sample(frame, taken, Sampling(2, rivals), RNG(0))
    assert (len(kept.taken), *kept.frame.shape) == (2, 4, 4)
    among_them = [(v, o) for v, o in pairs_of(frame) if v in kept.vehicles and o in kept.orders]
    assert len(among_them) > 4 and set(in_whole_step(kept)) < set(among_them)
    assert len(kept.frame.pairs) == (4 if rivals else 2)


def test_samples_favour_no_match_and_keep_the_reward_for_each_vehicle_of_the_fleet(step):
    (frame, taken), rng = step, RNG(0)
    samples = [sample(frame, taken, Sampling(1), rng) for _ in range(300)]
    _, counts = np.unique([in_whole_step(kept, kept.taken)[0] for kept in samples], axis=0, return_counts=True)
    assert len(counts) == 3 and counts.min() > 75
    per_vehicle = np.mean([kept.frame.reward[kept.taken].sum() / kept.frame.fleet_size[0] for kept in samples])
    assert per_vehicle == pytest.approx(frame.reward[taken].sum() / 14, rel=0.05)


def test_whole_zones_keep_all_their_vehicles_pairs(step):
    frame, taken = step
    for seed in range(5):
        kept = sample(frame, taken, Sampling(3, rivals=True, whole_zones=True), RNG(seed))
        assert in_whole_step(kept) == [(v, o) for v, o in pairs_of(frame) if v in kept.vehicles]
        here, whole = (np.bincount(x.vehicle_zones[:, 0], minlength=6) for x in (kept.frame, frame))
        assert here.sum() == 6 and np.count_nonzero((here > 0) & (here < whole)) <= 1


@pytest.mark.parametrize("model", ["triple_bert", "bmgq", "hives", "hybrid_sac"])
def test_a_sample_in_replay_is_valued_as_in_the_whole_step(model, tmp_path):
    policy, observation = shaken(small_run(tmp_path, model).method.policy), observations(vehicles=14)[4]
    frame, taken = policy.view.frame(observation, observation.pairs), observation.pairs.match(observation.pairs.reward)

    def q_of(frame, taken):
        record = Step.without_targets(frame, taken, np.zeros(len(frame.orders), np.float32)).record()
        batch = Batch.of([Step.of(record)])
        return policy.network(batch.frames).q(batch.frames, batch.taken)

    kept = sample(frame, taken, Sampling(1), RNG(0))
    assert len(kept.vehicles) == 2
    torch.testing.assert_close(q_of(kept.frame, kept.taken), q_of(frame, taken)[kept.vehicles], atol=1e-4, rtol=1e-4)
