"""What the Gymnasium environments share: days, padded tables and the step."""

from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces

from zoo.arrays import Floats
from zoo.city import City, Day, draw_days, load_city
from zoo.data.dataset import SIMULATED, evaluation_dataset
from zoo.errors import ZooError
from zoo.sim.protocol import Scenario, Simulator
from zoo.sim.scenarios import load_scenario

Tables = dict[str, np.ndarray]
LARGEST = float(np.finfo(np.float32).max)
MAX_TABLE_CELLS = 100_000_000
# Where orders are drawn at random, the tables leave this much room above a typical day's peak.
HEADROOM, SPARE_ROWS = 1.25, 32


class DispatchEnv(gymnasium.Env[Tables, Any]):
    """The action holds a table of scores, which the environment matches. A score of 0 or less declines.

    `data` is as in `zoo.evaluate`, but its `split` is `train` by default; without it each episode draws a new day from
    the city. The tables have room for `max_orders`, oldest first. Any beyond are not offered in that step, and
    `info["hidden_orders"]` counts them.
    `present` is the simulator's own observation, as the policies of this package take it.
    """

    task: ClassVar[str]
    ends_for_good: ClassVar[bool]  # else the episode is a window that is cut off

    def __init__(
        self,
        scenario: Scenario | str | None = None,
        city: City | str | Path | None = None,
        data: Any = None,
        max_orders: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode is not None:
            raise ZooError(f"{type(self).__name__} draws nothing, so render_mode must be None, not {render_mode!r}.")
        chosen = scenario if isinstance(scenario, Scenario) else load_scenario(scenario or self.task)
        if chosen.task != self.task:
            raise ZooError(f"{type(self).__name__} needs a {self.task} scenario, and {chosen.name} is not one.")
        if max_orders is not None and (not isinstance(max_orders, int) or max_orders < 1):
            raise ZooError(f"max_orders must be a whole number from 1, not {max_orders!r}.")
        given = load_city(city) if isinstance(city, str | Path) else city
        self._days: list[Day] = []
        if data is not None:
            settings = dict(data) if isinstance(data, Mapping) else {"path": data}
            dataset = evaluation_dataset(
                settings | {"split": settings.get("split") or "train"},
                given,
                chosen.bundled_city,
                chosen.plays_service_days,
            )
            given, self._days = dataset.city, list(dataset.test)
        self.city = given or load_city(chosen.bundled_city)
        self._typical_days = self._days or draw_days(self.city, [0])
        self.scenario: Any = chosen.for_days(self.city, self._typical_days)
        self.max_orders = max_orders or self._rows_needed()
        if np.prod(self._scores_shape) > MAX_TABLE_CELLS:
            raise ZooError(f"A table of {self._scores_shape} scores is over {MAX_TABLE_CELLS:,}. Lower max_orders.")
        self.action_space = self._action_space()
        self.observation_space = spaces.Dict(self._spaces())  # type: ignore[assignment]
        self._simulator: Simulator | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Tables, dict[str, Any]]:
        super().reset(seed=seed)
        # Numbers below the first validation day's, so that no episode trains on a day that `eval.py` reports.
        days = self._days or draw_days(self.city, [int(self.np_random.integers(SIMULATED["validation"][0]))])
        self._simulator = self._episode(days)
        return self._observe()

    def step(self, action: Any) -> tuple[Tables, float, bool, bool, dict[str, Any]]:
        """Scores need not lie within the action space. The last step's `info["metrics"]` holds the episode's."""
        if self._simulator is None or self._simulator.done:
            raise gymnasium.error.ResetNeeded("Call reset() to begin an episode.")
        reward = self._advance(action)
        tables, info = self._observe()
        if done := self._simulator.done:
            info["metrics"] = self._simulator.finish().metrics
        return tables, reward, done and self.ends_for_good, done and not self.ends_for_good, info

    def _observe(self) -> tuple[Tables, dict[str, Any]]:
        assert self._simulator is not None
        self.present = self._simulator.observe()
        tables, orders = self._tables()
        shown = min(len(orders), self.max_orders)
        padded = np.zeros((self.max_orders, orders.shape[1]), dtype=np.float32)
        padded[:shown] = orders[:shown]
        tables |= {"orders": padded, "order_mask": (np.arange(self.max_orders) < shown).astype(np.int8)}
        return tables, {"hidden_orders": len(orders) - shown}

    def _rows_needed(self) -> int:
        most = max(self._most_waiting(day) for day in self._typical_days)
        return most if self._days else with_headroom(most)

    def _action_space(self) -> spaces.Space:
        return spaces.Box(-1, 1, self._scores_shape)

    def _episode(self, days: list[Day]) -> Simulator:
        day = days[self.np_random.integers(len(days))]
        return self.scenario.simulator(self.city, day, int(self.np_random.integers(2**31)))

    def _advance(self, action: Any) -> float:
        """Returns the reward."""
        assert self._simulator is not None
        return float(self._simulator.step(self._assignment(self._checked(action))).sum())

    def _checked(self, given: Any) -> Floats:
        scores = np.asarray(given)
        if scores.shape != self._scores_shape or np.isnan(scores.min(initial=0)):
            raise ZooError(f"The action must be {self._scores_shape} scores without NaN; its shape is {scores.shape}.")
        return scores

    @property
    @abstractmethod
    def _scores_shape(self) -> tuple[int, ...]: ...

    @abstractmethod
    def _spaces(self) -> dict[str, spaces.Space]: ...

    @abstractmethod
    def _most_waiting(self, day: Day) -> int:
        """Orders on offer at once, if none were ever taken."""

    @abstractmethod
    def _tables(self) -> tuple[Tables, Floats]:
        """The present's other tables, and [orders, features] of all its orders."""

    @abstractmethod
    def _assignment(self, scores: Floats) -> Any: ...


def with_headroom(orders: float) -> int:
    return int(HEADROOM * orders) + SPARE_ROWS


def real_numbers(*shape: int) -> spaces.Box:
    return spaces.Box(-LARGEST, LARGEST, shape)


def most_within(day: Day, minutes: float) -> int:
    """The most orders that any stretch of this length holds."""
    return int((np.searchsorted(day.minute, day.minute + minutes, "right") - np.arange(len(day))).max(initial=1))
