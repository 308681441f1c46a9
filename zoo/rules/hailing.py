"""Hailing policies without a network. Two of them read a table from a log."""

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city.grid import Grid
from zoo.sim.hailing.log import END, WAIT, HailingLog
from zoo.sim.hailing.observation import HailingObservation
from zoo.sim.hailing.policy import HailingPolicy


class RandomOrders(HailingPolicy):
    def score(self, observation: HailingObservation, rng: np.random.Generator) -> Floats:
        return rng.random(len(observation.origin))


class HighestPrice(HailingPolicy):
    def score(self, observation: HailingObservation, rng: np.random.Generator) -> Floats:
        return observation.price


class BusiestDestination(HailingPolicy):
    """Prefers the destinations that had most logged orders per idle vehicle at the time of arrival."""

    def __init__(self, log: HailingLog) -> None:
        states = log.states
        orders, idle = np.zeros((2, int(states.period.max()) + 1, states.idle.shape[1]))
        np.add.at(orders, states.period, states.orders)
        np.add.at(idle, states.period, states.idle)
        self.pressure = orders / (idle + np.bincount(states.period)[:, None].clip(1))  # one more: the arriving vehicle

    def score(self, observation: HailingObservation, rng: np.random.Generator) -> Floats:
        arrival = np.minimum(observation.period + observation.periods, len(self.pressure) - 1)
        return self.pressure[arrival, observation.destination]


class TVal(HailingPolicy):
    """Xu et al. 2018: an order's advantage under a table `values[period, cell]`, whose last row is the day's end."""

    def __init__(self, values: Floats, gamma: float) -> None:
        self.values, self.gamma = values, gamma

    @classmethod
    def from_log(cls, log: HailingLog, gamma: float = 0.9) -> "TVal":
        """One backward sweep: V(t, c) is the mean of reward + gamma^periods V(next) over the vehicles logged there."""
        states, tuples = log.states, log.tuples
        length, cells = int(states.period.max()) + 1, states.idle.shape[1]
        period, cell = states.period[tuples.state // cells], tuples.state % cells
        arrival = np.where(tuples.next_state == END, length, states.period[tuples.next_state // cells])
        serves = tuples.order != WAIT
        reward = np.zeros(len(period))
        reward[serves] = spread_price(states.price[tuples.order[serves]], states.periods[tuples.order[serves]], gamma)
        values = np.zeros((length + 1, cells))
        by_period = np.split(np.argsort(period, kind="stable"), np.cumsum(np.bincount(period, minlength=length)))
        for now in reversed(range(length)):
            own = by_period[now]
            returns = reward[own] + gamma ** (arrival[own] - now) * values[arrival[own], tuples.next_state[own] % cells]
            vehicles = np.bincount(cell[own], tuples.vehicles[own], cells)
            mean = np.bincount(cell[own], tuples.vehicles[own] * returns, cells) / vehicles.clip(1)
            values[now] = np.where(vehicles > 0, mean, gamma * values[now + 1])  # where none was logged, one would wait
        return cls(values, gamma)

    def score(self, observation: HailingObservation, rng: np.random.Generator) -> Floats:
        now = observation.period
        later = self.values[np.minimum(now + observation.periods, len(self.values) - 1), observation.destination]
        return advantage(observation, self.values[now, observation.origin], later, self.gamma)


def advantage(observation: HailingObservation, before: Floats, after: Floats, gamma: float) -> Floats:
    """[orders] reward + discounted value of the destination - value of the origin."""
    return spread_price(observation.price, observation.periods, gamma) + gamma**observation.periods * after - before


def spread_price(price: Floats, periods: np.ndarray, gamma: float) -> Floats:
    """The price earned in equal parts over the trip's periods, discounted to its start."""
    return price / periods * (1 - gamma**periods) / (1 - gamma)


def tiles_of(cells: Grid, squares: int, square_km: float) -> Ints:
    """[cells, 1 + squares] PolarB's tile coding: each hexagon's own entry, then the squares that hold its centre."""
    columns = [np.arange(len(cells))]
    for tiling in range(squares):
        # Unequal steps east and north spread the tilings' corners off the diagonal.
        corner = np.floor(cells.xy_km / square_km + np.array([1, 3]) * tiling / squares)
        columns.append(columns[-1].max() + 1 + np.unique(corner, axis=0, return_inverse=True)[1].ravel())
    return np.stack(columns, axis=1)
