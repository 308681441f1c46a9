"""The data modules of the street's value methods: a fixed log, or one that the method's own play renews."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import Any, Literal, NamedTuple

import numpy as np
import torch

from zoo.arrays import Ints
from zoo.city import City, Day
from zoo.datamodules.base import TupleSource
from zoo.datamodules.saving import as_arrays, as_tensors
from zoo.errors import ZooError
from zoo.rules import make_rule
from zoo.sim.protocol import Policy
from zoo.sim.street.drivers_log import drivers_log
from zoo.sim.street.log import Moments, StreetLog, Tuples, by_the_minute, played_log
from zoo.sim.street.scenario import StreetScenario

MOST_LOGS = 30


class Arrivals(NamedTuple):
    """The tuples of a log that share their next moment, and so their next action set."""

    moments: Moments
    next_moment: int
    tuples: Tuples


class LoggedStreet(TupleSource):
    """Tuples from a fixed log: the real drivers' where a day has logged shifts, and else a replay under `behaviour`.

    Each logged day has a multiple of the scenario's fleet, from `fleets` in turn, so that a model sees both scarcity
    and plenty. There is one for each of `fleets`, and more until they hold `logged_orders`. An epoch draws its batches
    from the tuples that end at `moments_per_epoch` random moments, so its cost does not grow with the log.
    """

    reads_drivers = True
    setup_note = "Logging the training days. The first epoch can be a minute or two away."

    def __init__(
        self,
        city: City,
        scenario: StreetScenario,
        days: Sequence[Day],
        batch_size: int,
        batches_per_epoch: int,
        moments_per_epoch: int,
        fleets: list[float],
        logged_orders: int,
        behaviour: Literal["nearest", "planner", "random"],
    ) -> None:
        super().__init__(batches_per_epoch)
        if min(batch_size, moments_per_epoch) < 1 or not min(fleets, default=0) > 0:
            raise ZooError("datamodule.batch_size, moments_per_epoch and each of its fleets must be above 0.")
        self.city, self.scenario, self.days = city, by_the_minute(scenario), [day for day in days if len(day)]
        if not self.days:
            raise ZooError("The training days hold no order, so there is nothing to learn from.")
        self.batch_size, self.moments_per_epoch = batch_size, moments_per_epoch
        self.fleets, self.logged_orders, self.behaviour = fleets, logged_orders, behaviour
        self.logs: list[StreetLog] = []

    def setup(self, stage: str = "fit") -> None:
        if self.logs:
            return
        wanted = min(self.logged_orders / np.mean([len(day) for day in self.days]), len(self.days) * len(self.fleets))
        count = max(len(self.fleets), min(int(wanted), MOST_LOGS))
        days = [self.days[i] for i in np.linspace(0, len(self.days), min(count, len(self.days)), False, dtype=int)]
        # Before a day would meet a fleet for the second time, the fleets move on by one.
        period = math.lcm(len(days), len(self.fleets))
        for number, day in enumerate(islice(cycle(days), count)):
            fleet = self.fleets[(number + number // period) % len(self.fleets)]
            self.logs.append(self._logged(day, self._with_fleet(fleet), np.random.default_rng(number)))
        self.logs = [log for log in self.logs if len(log.busy_moments)]
        if not self.logs:
            raise ZooError("No order meets a free vehicle on the training days, so there is nothing to learn from.")

    def start_epoch(self, method: Any, rng: np.random.Generator) -> None:
        super().start_epoch(method, rng)
        self._tuples = method.value_next_states(self.arrivals(self.moments_per_epoch, rng), rng)

    def arrivals(self, count: int, rng: np.random.Generator) -> list[Arrivals]:
        found = []
        for number in rng.integers(len(self.logs), size=count):
            log = self.logs[number]
            moment = int(rng.choice(log.busy_moments))
            found.append(Arrivals(log.moments, moment, log.tuples.select(slice(*log.first_arrival[moment:][:2]))))
        return found

    def draw(self) -> Ints:
        """[tuples] positions among those that the method has valued for this epoch."""
        return self.rng.integers(self._tuples, size=self.batch_size)

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch  # a method moves the epoch's tuples once, and then only positions

    def _with_fleet(self, factor: float) -> StreetScenario:
        scenario = self.scenario
        if scenario.vehicles is None:
            return replace(scenario, supply=factor * scenario.supply)
        return replace(scenario, vehicles=max(1, round(factor * scenario.vehicles)))

    def _logged(self, day: Day, scenario: StreetScenario, rng: np.random.Generator) -> StreetLog:
        if self.reads_drivers and day.shifts is not None and scenario.vehicles is None:
            return drivers_log(self.city, scenario, day, scenario.supply, rng)
        return self._played(day, scenario, make_rule(self.behaviour, self.city, scenario), rng)

    def _played(self, day: Day, scenario: StreetScenario, policy: Policy, rng: np.random.Generator) -> StreetLog:
        return played_log(scenario.simulator(self.city, day, int(rng.integers(2**31))), policy, rng)[0]


class PlayedStreet(LoggedStreet):
    """Begins with days played by `behaviour`. Every `play_every` epochs, the method's `explorer` plays one anew."""

    reads_drivers = False

    def __init__(
        self, city: City, scenario: StreetScenario, days: Sequence[Day], play_every: int, **settings: Any
    ) -> None:
        super().__init__(city, scenario, days, **settings)
        if play_every < 1:
            raise ZooError("datamodule.play_every must be at least 1.")
        self.play_every = play_every
        self.played: list[StreetLog] = []  # the newest last; they take the place of the first logs

    def start_epoch(self, method: Any, rng: np.random.Generator) -> None:
        turn, since = divmod(method.current_epoch + 1, self.play_every)
        if not since:
            day, fleet = self.days[rng.integers(len(self.days))], self.fleets[turn % len(self.fleets)]
            newest = self._played(day, self._with_fleet(fleet), method.explorer(), rng)
            if len(newest.busy_moments):
                self.played = [*self.played, newest][-len(self.logs) :]
        self.logs[: len(self.played)] = self.played
        super().start_epoch(method, rng)

    def state_dict(self) -> dict[str, Any]:
        return {"played": [[as_tensors(log.moments), as_tensors(log.tuples)] for log in self.played]}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.played = [StreetLog(Moments(*as_arrays(x)), Tuples(*as_arrays(y))) for x, y in state_dict["played"]]
