"""What a place is worth to a policy, read from its scores alone, so that it works for any policy that scores."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city.grid import Grid
from zoo.data.dataset import Dataset
from zoo.sim.hailing.observation import HailingObservation
from zoo.sim.hailing.policy import HailingPolicy
from zoo.sim.hailing.scenario import HailingScenario
from zoo.sim.protocol import Policy
from zoo.sim.rollout import SplitRecorder
from zoo.sim.tasks import TaskView

# The destinations are probed when these shares of the first day's orders have come.
PROBED_SHARES = (1 / 6, 1 / 2, 5 / 6)
PROBED_ORIGINS = 3
# Differences below this share of the scores' size are rounding.
ROUNDING = 1e-5
LEAST_PER_CELL = 10
# More of these would add time and memory, and hardly change a pooling map.
MOST_STEPS, MOST_MATCHES = 1000, 30_000
MOST_FITTED_CELLS = 400  # smaller ones would each hold too few matches


@dataclass(frozen=True)
class ValueMap:
    grid: Grid
    values: Floats  # [cells] 0 for a usual place, NaN where unknown
    minute: int | None = None  # of the day; None for a mean over whole episodes


class ValueReader(SplitRecorder):
    caption: ClassVar[str]  # how its maps are made, and how to read them

    @abstractmethod
    def maps(self) -> list[ValueMap]:
        """Empty if the policy gives no scores, or scores all places alike."""


def value_reader(policy: Policy, scenario: Any, dataset: Dataset, task: TaskView) -> ValueReader | None:
    """Chosen by what the policy scores in this scenario: a cell's orders, or pairs of a vehicle and an order."""
    city, day = dataset.city, dataset.test[0]
    if isinstance(policy, HailingPolicy):
        cells: Any = scenario
        if not isinstance(scenario, HailingScenario):
            from zoo.sim.street.policy import cells_of  # brings numba, which hailing does without

            cells = cells_of(policy, city)
        minutes = next(scenario.simulators(city, day, 0)).orders.minute
        probed = np.quantile(minutes, PROBED_SHARES, method="lower") if len(minutes) else minutes
        return ProbeOrders(policy, {int(minute // cells.period_min) % cells.length for minute in probed}, cells)
    if task.step_min is None:
        return None
    if task.starts:  # each window is short
        return MatchPremiums(city.grid)
    # The first matches of a whole day would all be the night's, so its steps are thinned.
    orders = np.diff(day.minute.searchsorted(task.span)).item()
    return MatchPremiums(city.grid, max(scenario.minutes / MOST_STEPS, orders / MOST_MATCHES * task.step_min))


@dataclass
class ProbeOrders(ValueReader):
    """Keeps a hailing policy's first observation of some periods, and adds an order to every cell to each."""

    caption = (
        "In a moment of its first episode, the policy is asked to score made-up orders that are alike in origin, price "
        "and duration, one to each cell. Blue destinations score above the median one and red ones below, in the "
        "policy's own units. For a policy that learns values, this is how much more a vehicle is worth there when the "
        "trip ends, discounted to now."
    )

    policy: HailingPolicy
    periods: set[int]
    cells: HailingScenario
    _seen: dict[int, HailingObservation] = field(default_factory=dict)

    def note(self, observation: Any, assignment: Any, rewards: Floats) -> HailingObservation | None:
        if not isinstance(observation, HailingObservation):
            from zoo.sim.street.policy import in_cells

            observation = in_cells(observation, self.cells)
        return observation if observation.period in self.periods and len(observation.origin) else None

    def keep(self, note: HailingObservation) -> None:
        self._seen.setdefault(note.period, note)

    @property
    def is_full(self) -> bool:
        return len(self._seen) == len(self.periods)

    def maps(self) -> list[ValueMap]:
        maps, rng = [], np.random.default_rng(0)
        for period, seen in sorted(self._seen.items()):
            # The probes crowd their own origin, which distorts its value. The median over origins undoes that.
            origins = np.argsort(-np.bincount(seen.origin, minlength=len(seen.cells)))[:PROBED_ORIGINS]
            probes = [_with_probes(seen, origin) for origin in (*origins, origins[0])]
            scores = np.ma.masked_invalid([self.policy.score(x, rng)[len(seen.origin) :] for x in probes]).astype(float)
            noise = (scores[-1] - scores[0]).std()  # a policy that breaks ties at random has no map
            if np.ma.filled(scores[0].std() > noise + ROUNDING * abs(scores[0]).max(), False):
                values = np.ma.median(scores[:-1] - np.ma.median(scores[:-1], axis=1, keepdims=True), axis=0)
                maps.append(ValueMap(seen.cells, values.filled(np.nan), period * self.cells.period_min))
        return maps


def _with_probes(seen: HailingObservation, origin: int) -> HailingObservation:
    """Copies of the order of median length, with vehicles enough that the policy has no need to decline any."""
    cells, usual = len(seen.cells), np.argsort(seen.minutes)[len(seen.minutes) // 2]
    added = {name: np.full(cells, getattr(seen, name)[usual]) for name in ("minutes", "periods", "price", "waited_min")}
    added |= {"origin": np.full(cells, origin), "destination": np.arange(cells)}
    orders: dict[str, Any] = {name: np.append(getattr(seen, name), own) for name, own in added.items()}
    idle = seen.idle.copy()
    idle[origin] = max(idle[origin], np.count_nonzero(orders["origin"] == origin))
    return replace(seen, idle=idle, **orders)


class MatchPremiums(ValueReader):
    """Fits the first scores of pairs as a line in what a match brings at once, plus terms for the hour and each end."""

    caption = (
        "How much an order's destination adds to the policy's score, when hour, origin, reward, distance and minutes "
        "are held equal by a linear fit to the scores of its own matches. Blue destinations score above the median one "
        "and red ones below, in the policy's own units."
    )

    def __init__(self, nodes: Grid, every_min: float | None = None) -> None:
        """With `every_min`, only one step in each stretch of that length is read."""
        self._nodes, self._every_min, self._matches = nodes, every_min, 0
        self._steps: list[Floats] = []  # [matches, 9] origin, destination, hour, five traits, score

    def note(self, observation: Any, assignment: Any, rewards: Floats) -> Floats | None:
        if self._every_min is not None and not observation.is_due(self._every_min):
            return None
        if not len(rewards) or np.shape(assignment.score) != rewards.shape:
            return None
        pairs, orders = observation.pairs_of(assignment), observation.orders
        ends = orders.origin[pairs.order], orders.destination[pairs.order]
        traits = pairs.reward, observation.order_km[pairs.order], pairs.pickup_min, pairs.added_min, pairs.busy_min
        return np.column_stack([*ends, np.full(len(pairs), observation.hour), *traits, assignment.score])

    def keep(self, note: Floats) -> None:
        if not self.is_full:
            self._steps.append(note[np.isfinite(note[:, -1])])
            self._matches += len(note)

    @property
    def is_full(self) -> bool:
        return len(self._steps) >= MOST_STEPS or self._matches >= MOST_MATCHES

    def maps(self) -> list[ValueMap]:
        from scipy import sparse

        if not self._steps:
            return []
        rows, finest = np.concatenate(self._steps), self._nodes
        cell_of: Ints = np.arange(len(finest))
        while len(finest) > MOST_FITTED_CELLS:
            finest, cell_of = self._nodes.coarsen(finest.resolution - 1)
        ends = cell_of[rows[:, :2].astype(np.int64)]
        grid, position = filled_grid(finest, np.bincount(ends[:, 1], minlength=len(finest)))
        (origin, destination), score = position[ends].T, rows[:, -1]
        is_known = np.bincount(destination, minlength=len(grid)) >= LEAST_PER_CELL
        if is_known.sum() < 2:
            return []
        one_hot = sparse.eye_array(len(grid), format="csr")
        hours = sparse.eye_array(24, format="csr")[rows[:, 2].astype(np.int64)]
        terms = sparse.hstack([hours, sparse.csr_array(rows[:, 3:-1]), one_hot[origin], one_hot[destination]])
        # The slight ridge settles what the data leaves open, such as the level that both ends share.
        fit = np.linalg.solve((terms.T @ terms).toarray() + 1e-6 * np.eye(terms.shape[1]), terms.T @ score)
        premium = np.where(is_known, fit[-len(grid) :], np.nan)
        if np.nanstd(premium) <= ROUNDING * np.abs(score).max():
            return []
        return [ValueMap(grid, premium - np.nanmedian(premium))]


def filled_grid(grid: Grid, counts: Floats | Ints) -> tuple[Grid, Ints]:
    """The finest hexagons, at most two levels up, where four fifths of [cells] `counts` lie in cells with enough.

    Also returns [cells] each cell's position among them.
    """
    for resolution in range(grid.resolution, max(grid.resolution - 3, -1), -1):
        coarse, cell_of = grid.coarsen(resolution)
        totals = np.bincount(cell_of, counts)
        if totals[totals >= LEAST_PER_CELL].sum() >= 0.8 * totals.sum():
            break
    return coarse, cell_of
