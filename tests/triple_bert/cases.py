"""Small pooling problems, and methods built from the shipped configs."""

import numpy as np
import torch

from tests.building import run_of
from tests.made_up import day_of, line_city
from zoo.rules.pooling import Myopic
from zoo.sim.rollout import rollout
from zoo.sim.scenarios import load_scenario

CITY = line_city(6, edge_min=1.0)
PAIR_HEAD = "model.policy.view.dropoffs=false"


def busy_day(seed=0):
    rng = np.random.default_rng(seed)
    return day_of([(minute, *rng.choice(6, 2, replace=False), 10) for minute in rng.uniform(0, 60, 200)])


def scenario_of(city=CITY, **changes):
    sizes = {"vehicles": 12, "start_minute": 0, "minutes": 10, "span_minutes": 10}
    return load_scenario("pooling", **sizes | changes).resolve(city)


def small_run(out, model, *arguments):
    arguments = [f"model={model}", "debug=smoke", *arguments]
    return run_of(arguments, CITY, scenario_of(), [busy_day()], [busy_day(1)], out)


def shaken(policy):
    """Layers that start at zero would hide most of a network."""
    torch.manual_seed(0)
    with torch.no_grad():
        for weights in policy.network.parameters():
            weights += 0.1 * torch.randn_like(weights)
    return policy


def observations(**changes):
    seen = []
    simulator = next(scenario_of(**changes).simulators(CITY, busy_day(), 0))
    rollout(simulator, Myopic(), np.random.default_rng(0), lambda observation, *_: seen.append(observation))
    return seen
