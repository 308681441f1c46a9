"""Playing one policy with fleets of several sizes, and what is kept of each."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zoo.arrays import Bools, Ints
from zoo.data.dataset import Dataset
from zoo.evaluation.compare import PolicyPlayer
from zoo.evaluation.parallel import JobRunner
from zoo.sim.protocol import Outcome, Policy
from zoo.sim.street.scenario import StreetScenario
from zoo.sizing.fleets import Sizes
from zoo.sizing.results import Service, Target

HOURS = 24


class _DayCounts(NamedTuple):
    day: int
    requests: Ints  # [hours]
    on_time: Ints  # [hours]
    a_minute_early: int
    metrics: dict[str, float]


def is_on_time(outcome: Outcome, within_min: float) -> Bools:  # [orders]
    return outcome.pickup_min - outcome.orders.minute <= within_min


@dataclass
class Trials:
    """No size is played twice with one seed. The runner's days are the data set's `train` and then its `test`."""

    name: str
    policy_for: Callable[[StreetScenario], Policy]  # some rules plan for the fleet that they are given
    rules: StreetScenario
    sizes: Sizes
    target: Target
    dataset: Dataset
    first_seed: int
    runner: JobRunner
    on_played: Callable[[Service], None]

    def __post_init__(self) -> None:
        self._episodes: dict[int, list[_DayCounts]] = defaultdict(list)  # by size

    def share(self, size: int, seeds: int) -> float:
        """Of the sizing days' requests that are picked up in time."""
        days, episodes = range(len(self.dataset.train)), self._episodes[size]
        if new_seeds := range(len(episodes) // len(days), seeds):
            episodes += self._play(size, days, new_seeds)
            self.on_played(self._service(size, episodes))
        return self._service(size, episodes).on_time

    def curve(self) -> list[Service]:
        return [self._service(size, episodes) for size, episodes in sorted(self._episodes.items())]

    def check(self, size: int, seeds: int) -> Service | None:
        """On the later days, if they have requests in the hours that are played."""
        days = range(len(self.dataset.train), len(self.dataset.train) + len(self.dataset.test))
        episodes = self._play(size, days, range(seeds)) if days else []
        return self._service(size, episodes) if any(episode.requests.any() for episode in episodes) else None

    def _play(self, size: int, days: range, seeds: range) -> list[_DayCounts]:
        scenario, episodes = self.sizes.scenario(self.rules, size), []
        player = PolicyPlayer(self.name, self.policy_for(scenario), scenario, self.dataset.city, None, True)
        self.runner.add(player, days, [self.first_seed + seed for seed in seeds])
        for job, played in self.runner:
            (outcome,) = played.outcomes
            hour = outcome.orders.hour
            on_time = np.bincount(hour[is_on_time(outcome, self.target.within_min)], minlength=HOURS)
            early = int(np.count_nonzero(is_on_time(outcome, self.target.within_min - 1)))
            episodes.append(_DayCounts(job.day, np.bincount(hour, minlength=HOURS), on_time, early, outcome.metrics))
        return episodes

    def _service(self, size: int, episodes: Sequence[_DayCounts]) -> Service:
        day = np.array([episode.day for episode in episodes])
        requests, on_time = (np.array([getattr(x, name) for x in episodes]) for name in ("requests", "on_time"))
        metric = {key: np.nan_to_num([x.metrics[key] for x in episodes]) for key in episodes[0].metrics}
        served, days = metric["service_rate"] * requests.sum(axis=1), np.unique(day)
        labels = [each.label for each in (*self.dataset.train, *self.dataset.test)]
        return Service(
            vehicles=size,
            supply=self.sizes.supply(size),
            seeds=len(episodes) // len(days),
            requests_a_day=float(requests.sum() / len(episodes)),
            on_time=float(on_time.sum() / requests.sum()),
            on_time_if_slower=sum(episode.a_minute_early for episode in episodes) / int(requests.sum()),
            service_rate=float(served.sum() / requests.sum()),
            wait_min=_ratio(metric["wait_min"] @ served, served.sum()),
            occupancy=_ratio(metric["occupancy"] @ metric["shift_hours"], metric["shift_hours"].sum()),
            empty_share=_ratio(metric["empty_share"] @ metric["km"], metric["km"].sum()),
            km=float(metric["km"].mean()),
            shift_hours=float(metric["shift_hours"].mean()),
            by_day={labels[own]: _ratio(on_time[day == own].sum(), requests[day == own].sum()) for own in days},
            by_hour=list(map(_ratio, on_time.sum(axis=0), requests.sum(axis=0))),
        )


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
