"""How far a hailing model's values are from their own targets, on logged days and on days that it dispatches."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from zoo.arrays import Floats
from zoo.city import Day
from zoo.datamodules.tuples import HailingTuples
from zoo.errors import ZooError
from zoo.learners.hailing.learning import HailingQ
from zoo.sim.hailing.log import played_log
from zoo.sim.hailing.policy import FirstCome

TUPLES = 50_000  # drawn from each day


@torch.no_grad()
def td_errors(method: Any, policy: Any, days: Sequence[Day], seeds: Sequence[int]) -> dict[str, Floats]:
    """[days, seeds] mean squared TD errors under `first_come` and under the policy, with the mean order worth 1."""
    if not isinstance(method, HailingQ):
        raise ZooError("TD errors are measured for hailing models with a Q-network only.")
    method.start_from(policy)
    city, scenario = policy.city, policy.scenario
    source = HailingTuples(city, scenario, days, TUPLES, batches_per_epoch=1, orders_per_epoch=1)

    def error(dispatcher: Any, day: Day, seed: int) -> float:
        source.fill([played_log(scenario.simulator(city, day, seed), dispatcher, np.random.default_rng(seed))[0]])
        unit = float(day.price.mean() * method.network.scaler.reward_per_price)
        return float(method.td_errors(source.draw()).square().mean()) / unit**2

    dispatchers = {"td_offline": FirstCome(), "td_online": policy}
    return {
        name: np.array([[error(x, day, seed) for seed in seeds] for day in days]) for name, x in dispatchers.items()
    }
