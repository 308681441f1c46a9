"""Replay as the Triple-BERT authors keep it: single transitions in stage 1, from the hours that are scored."""

from typing import Any

import numpy as np

from zoo.city import City, Day
from zoo.datamodules.episodes import Episode
from zoo.datamodules.replay import Replay
from zoo.sim.pooling import PoolingScenario


class TransitionReplay(Replay):
    """In stage 1 an episode is one table, whose `rows_to_next` leads from each row to the one that follows it.

    A batch is then `transitions` rows, drawn independently from all the kept episodes. Half are drawn among the
    matches, which any rows of waiting would outnumber. In stage 2 a batch is `batch_size` whole steps, as in `Replay`.
    """

    keeps_earlier_stages = False

    def __init__(
        self, city: City, scenario: Any, days: list[Day], transitions: int, batch_size: int = 1, **settings: Any
    ) -> None:
        if isinstance(scenario, PoolingScenario):
            days = [_scored_hours(day, scenario.resolve(city)) for day in days]
        super().__init__(city, scenario, days, batch_size=batch_size, **settings)
        self.transitions = transitions

    def start_epoch(self, method: Any, rng: np.random.Generator) -> None:
        super().start_epoch(method, rng)
        if self.stage == 1:
            tables = [episode.fields for episode in self.episodes]
            self._table = {name: np.concatenate([table[name][0] for table in tables]) for name in tables[0]}
            self._matches = np.flatnonzero(self._table["is_match"])

    def draw_step(self, episode: Episode) -> int:
        return int(self.rng.integers(len(episode.steps) - 1))

    def draw(self) -> Any:
        if self.stage != 1:
            return super().draw()
        to_next = self._table["rows_to_next"]
        matches = self.rng.choice(self._matches, min(self.transitions // 2, len(self._matches)))
        others = self.rng.integers(len(to_next), size=min(self.transitions - len(matches), len(to_next)))
        rows = np.concatenate([matches, others])
        now, following = ({name: x[own] for name, x in self._table.items()} for own in (rows, rows + to_next[rows]))
        return self.learner.batch([now], [following])


def _scored_hours(day: Day, scenario: PoolingScenario) -> Day:
    """The orders of the hours that the scenario's windows touch. The published inputs cannot tell hours apart."""
    assert scenario.start_minute is not None and scenario.span_minutes is not None
    end = scenario.start_minute + max(scenario.span_minutes, scenario.minutes)
    bounds = 60 * np.floor(scenario.start_minute / 60), 60 * np.ceil(end / 60)
    return day.select(slice(*np.searchsorted(day.minute, bounds)))
