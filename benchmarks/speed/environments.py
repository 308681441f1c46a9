"""The Gymnasium environments, beside the bare simulator on the same episode and with the same choices."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from gymnasium import make

from benchmarks.speed.inputs import CITY, scenario_at
from benchmarks.speed.measure import Table, cost, duration, figure
from zoo.interop.hailing_env import ORDER_COLUMNS
from zoo.rules.hailing import HighestPrice
from zoo.rules.pooling import Myopic, Nearest
from zoo.sim.rollout import rollout
from zoo.sim.scenarios import load_scenario
from zoo.sim.street.scenario import BENCHMARK_VEHICLES

SEED = 700
NEAREST_SCORE = load_scenario("street").max_pickup_min + 1
# Each task's rule, the same rule on the environment's tables, and the sizes.
TASKS: dict[str, Any] = {
    "hailing": (HighestPrice(), lambda seen: seen["orders"][:, ORDER_COLUMNS.index("price")], (1, 10)),
    "pooling": (Myopic(), lambda seen: seen["reward"], (0.1, 1)),
    "street": (Nearest(), lambda seen: {"scores": NEAREST_SCORE - seen["pickup_min"]}, (0.1, 1)),
}


def gymnasium(quick: bool) -> Iterator[Table]:
    table = Table("gymnasium", "Task", "Vehicles", "Step", "Growth", "Bare simulator", "Ratio", "Peak memory")
    for task, (rule, scores, scales) in TASKS.items():
        first = None
        for scale in (0.02, 0.04) if quick else scales:
            city = replace(CITY, demand=replace(CITY.demand, origin_rate=scale * CITY.demand.origin_rate))
            if task == "street":
                scenario = load_scenario(task, vehicles=round(scale * BENCHMARK_VEHICLES))
            else:
                scenario = scenario_at(task, 1 if task == "hailing" else scale)  # a hailing fleet follows the demand
            env: Any = make(f"DispatchZoo/{task.title()}-v1", scenario=scenario, city=city, disable_env_checker=True)
            steps, vehicles = (
                (scenario.length, int(scenario.fleet(city).max()))
                if task == "hailing"
                else (scenario.minutes, scenario.vehicles)
            )
            for _ in range(1 if first else 2):  # the very first run loads the kernels
                env.reset(seed=SEED)
                bare = cost(partial(rollout, env.unwrapped._simulator, rule, np.random.default_rng(0))).seconds
            spent = cost(partial(_play, env, env.reset(seed=SEED)[0], scores, steps))
            first = first or spent.seconds
            times = duration(spent.seconds / steps), figure(spent.seconds / first), duration(bare / steps)
            table.add(task, vehicles, *times, figure(spent.seconds / bare), spent.memory)
    yield table


def _play(env: Any, seen: Any, scores: Any, steps: int) -> None:
    for _ in range(steps):
        seen, *_ = env.step(scores(seen))
