"""What a place is worth to a policy, read from its scores alone, so that it works for any policy that scores."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city.grid import Grid
from zoo.sim.hailing.observation import HailingObservation
from zoo.sim.hailing.policy import HailingPolicy
from zoo.sim.protocol import Policy

if TYPE_CHECKING:
    from zoo.sim.pooling import PoolingObservation

PROBED_ORIGINS = 3
# Differences below this share of the scores' size are rounding.
ROUNDING = 1e-5
LEAST_PER_CELL = 10
MOST_STEPS = 1000  # more would add time and hardly change the map


@dataclass(frozen=True)
class ValueMap:
    grid: Grid
    values: Floats  # [cells] 0 for a usual place, NaN where unknown
    minute: int | None = None  # of the day; None for a mean over whole episodes


class ValueReader(Protocol):
    def __call__(self, observation: Any, assignment: Any, rewards: Floats) -> None:
        """Record one step."""

    def maps(self) -> list[ValueMap]:
        """Empty if the policy gives no scores, or scores all places alike."""


@dataclass
class ProbeOrders:
    """Keeps a hailing policy's first observation of some periods, and adds an order to every cell to each."""

    policy: Policy
    periods: set[int]
    period_min: int
    _seen: dict[int, HailingObservation] = field(default_factory=dict)

    def __call__(self, observation: HailingObservation, assignment: Any, rewards: Floats) -> None:
        if observation.period in self.periods and len(observation.origin):
            self._seen.setdefault(observation.period, observation)

    def maps(self) -> list[ValueMap]:
        if not isinstance(self.policy, HailingPolicy):
            return []
        maps, rng = [], np.random.default_rng(0)
        for period, seen in sorted(self._seen.items()):
            # The probes crowd their own origin, which distorts its value. The median over origins undoes that.
            origins = np.argsort(-np.bincount(seen.origin, minlength=len(seen.cells)))[:PROBED_ORIGINS]
            probes = [_with_probes(seen, origin) for origin in (*origins, origins[0])]
            scores = np.ma.masked_invalid([self.policy.score(x, rng)[len(seen.origin) :] for x in probes]).astype(float)
            noise = (scores[-1] - scores[0]).std()  # a policy that breaks ties at random has no map
            if np.ma.filled(scores[0].std() > noise + ROUNDING * abs(scores[0]).max(), False):
                values = np.ma.median(scores[:-1] - np.ma.median(scores[:-1], axis=1, keepdims=True), axis=0)
                maps.append(ValueMap(seen.cells, values.filled(np.nan), period * self.period_min))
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


class MatchPremiums:
    """Regresses a pooling policy's scores on what its matches bring at once, and averages the rest by destination."""

    TERMS = 7  # a constant, five traits of a match, and last its score

    def __init__(self, nodes: Grid) -> None:
        self._nodes, self._steps = nodes, 0
        self._products = np.zeros((self.TERMS, self.TERMS))
        self._sums = np.zeros((len(nodes), self.TERMS))  # by destination

    def __call__(self, observation: "PoolingObservation", assignment: Any, rewards: Floats) -> None:
        if np.shape(assignment.score) != rewards.shape or not len(rewards) or self._steps == MOST_STEPS:
            return
        self._steps += 1
        pairs = observation.pairs_of(assignment)
        traits = (rewards, observation.order_km[pairs.order], pairs.pickup_min, pairs.added_min, pairs.busy_min)
        terms = np.column_stack([np.ones(len(pairs)), *traits, assignment.score])
        terms[~np.isfinite(terms[:, -1])] = 0
        self._products += terms.T @ terms
        np.add.at(self._sums, observation.orders.destination[pairs.order], terms)

    def maps(self) -> list[ValueMap]:
        # The traits nearly add up to the reward, so the fit must drop a direction that holds only rounding.
        fit = np.linalg.lstsq(self._products[:-1, :-1], self._products[:-1, -1], rcond=1e-12)[0]
        residual = np.append(-fit, 1)
        if residual @ self._products @ residual <= ROUNDING**2 * self._products[-1, -1]:
            return []
        grid, cell_of = filled_grid(self._nodes, self._sums[:, 0])
        count, total = (np.bincount(cell_of, own) for own in (self._sums[:, 0], self._sums @ residual))
        if count.max() < LEAST_PER_CELL:
            return []
        return [ValueMap(grid, total / np.where(count >= LEAST_PER_CELL, count, np.nan))]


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
