"""The data module of online hailing methods."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from zoo.city import City, Day
from zoo.datamodules.saving import as_arrays, as_tensors
from zoo.datamodules.tuples import HailingTuples
from zoo.errors import ZooError
from zoo.sim.hailing.log import HailingLog, States, Tuples, first_come_log, played_log
from zoo.sim.hailing.scenario import HailingScenario

KEPT_DAYS = 8


class PlayedTuples(HailingTuples):
    """Each epoch plays a training day under the method's `explorer`, and draws from it and other recent ones."""

    def __init__(self, city: City, scenario: HailingScenario, days: Sequence[Day], **sizes: int) -> None:
        super().__init__(city, scenario, [day for day in days if len(day)], **sizes)
        if not self.days:
            raise ZooError("The training days hold no order, so there is nothing to learn from.")
        self.logs: list[HailingLog] = []

    def typical_states(self) -> States:
        return first_come_log(self.city, self.scenario, max(self.days, key=len)).states

    def start_epoch(self, method: Any, rng: np.random.Generator) -> None:
        super().start_epoch(method, rng)
        day = self.days[int(rng.integers(len(self.days)))]
        simulator = self.scenario.simulator(self.city, day, int(rng.integers(2**31)))
        newest, outcome = played_log(simulator, method.explorer(), rng)
        method.record(episode_income=torch.tensor(outcome.metrics["income"], device=method.device))
        self.fill(self.enough_of([newest, *self.some_of(self.logs)]))
        self.logs = [newest, *self.logs][:KEPT_DAYS]

    def state_dict(self) -> dict[str, Any]:
        return {"logs": [[as_tensors(log.states), as_tensors(log.tuples)] for log in self.logs]}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.logs = [HailingLog(States(*as_arrays(x)), Tuples(*as_arrays(y))) for x, y in state_dict["logs"]]
