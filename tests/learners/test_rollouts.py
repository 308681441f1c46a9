"""Episodes played in step end as they do when each is played alone."""

import numpy as np
import pytest

from tests.triple_bert.cases import CITY, busy_day, scenario_of, shaken, small_run
from zoo.sim.pooling import PoolingPolicy
from zoo.sim.rollout import rollout, rollouts

MINUTES = (4, 10, 7)


class Dice(PoolingPolicy):
    def score(self, observation, rng):
        return rng.random(len(observation.pairs))


def episodes():
    simulators = [next(scenario_of(minutes=x, vehicles=x).simulators(CITY, busy_day(x), 0)) for x in MINUTES]
    return simulators, [np.random.default_rng(x) for x in MINUTES]


def assert_same_alone_and_in_step(policy):
    alone = [rollout(simulator, policy, rng) for simulator, rng in zip(*episodes(), strict=True)]
    simulators, rngs = episodes()
    earned = [[] for _ in MINUTES]
    recorders = [lambda _, __, rewards, own=own: own.append(rewards.sum()) for own in earned]
    for one, other, own in zip(alone, rollouts(simulators, policy, rngs, recorders), earned, strict=True):
        np.testing.assert_array_equal(one.dropoff_min, other.dropoff_min)  # of two equal vehicles, either may go
        assert sum(own) == pytest.approx(one.metrics["reward"]) and sum(own) > 0
    assert tuple(len(own) for own in earned) == MINUTES


def test_each_episode_keeps_its_own_generator_and_recorder():
    assert_same_alone_and_in_step(Dice())


def test_a_network_is_given_one_batch_a_step(tmp_path):
    policy = shaken(small_run(tmp_path, "triple_bert").method.policy)
    assert_same_alone_and_in_step(policy)
    frames = []
    policy.network.register_forward_pre_hook(lambda _, inputs: frames.append(len(inputs[0].fleet_size)))
    simulators, rngs = episodes()
    rollouts(simulators, policy, rngs)
    assert frames[:4] == [3] * 4 and len(frames) <= max(MINUTES)
