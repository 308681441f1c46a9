"""Logged hailing tuples (s, a, r, s', a'_set) in flat arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TypeVar

import numpy as np

from zoo.arrays import Floats, Ints, offsets_of
from zoo.city import City, Day
from zoo.sim.hailing.observation import HailingObservation
from zoo.sim.hailing.policy import FirstCome
from zoo.sim.hailing.scenario import HailingScenario
from zoo.sim.protocol import Outcome, Policy, Simulator
from zoo.sim.rollout import rollout

WAIT = -1
END = -1


@dataclass(frozen=True, eq=False)
class States:
    """What each cell held in each period, and the order sets. A state's number is its position in `idle.ravel()`."""

    period: Ints  # [moments] since midnight; a moment is one period of one day
    idle: Ints  # [moments, cells]
    orders: Ints  # [moments, cells] size of the state's order set
    arriving: Ints  # [moments, LOOKAHEAD, cells]
    # The order sets lie end to end, in the order of their states.
    destination: Ints  # [orders] cell
    minutes: Floats  # [orders]
    periods: Ints  # [orders]
    price: Floats  # [orders]

    @cached_property
    def first_order(self) -> Ints:  # [states + 1]
        return offsets_of(self.orders.ravel())


@dataclass(frozen=True, eq=False)
class Tuples:
    """What vehicles did, in the order of their states."""

    state: Ints  # [tuples]
    order: Ints  # [tuples] position among the log's orders, or WAIT
    next_state: Ints  # [tuples] where and when the vehicle was idle next, or END after the day's last period
    vehicles: Ints  # [tuples] how many did just this


@dataclass(frozen=True, eq=False)
class HailingLog:
    states: States
    tuples: Tuples


Table = TypeVar("Table", States, Tuples)


def states_of(observation: HailingObservation) -> tuple[States, Ints]:
    """One moment in the log's form, and [orders] the observation's position of each of its orders."""
    cells = len(observation.idle)
    by_cell = np.argsort(observation.origin.astype(np.int16), kind="stable")
    states = States(
        period=np.array([observation.period], dtype=np.int32),
        idle=observation.idle[None].astype(np.int32),
        orders=np.bincount(observation.origin, minlength=cells)[None].astype(np.int32),
        arriving=observation.arriving[None].astype(np.int32),
        destination=observation.destination[by_cell].astype(np.int16),
        minutes=observation.minutes[by_cell].astype(np.float32),
        periods=observation.periods[by_cell].astype(np.int16),
        price=observation.price[by_cell].astype(np.float32),
    )
    return states, by_cell


def log_of_day(decisions: Iterable[tuple[HailingObservation, Ints]]) -> HailingLog:
    """The tuples of a day's observations and assignments. A vehicle that takes no order waits in its cell."""
    moments, taken = [], []
    for observation, assignment in decisions:
        moment, by_cell = states_of(observation)
        moments.append(moment)
        taken.append(np.bincount(assignment, minlength=len(by_cell))[by_cell] > 0)
    states = _stack(moments)
    cells, count = states.idle.shape[1], states.idle.size
    order = np.flatnonzero(np.concatenate(taken))
    serving = np.repeat(np.arange(count), states.orders.ravel())[order]
    left_idle = states.idle.ravel() - np.bincount(serving, minlength=count)
    waiting = np.flatnonzero(left_idle)
    arrival = (serving // cells + states.periods[order]) * cells + states.destination[order]
    state, next_state = np.concatenate([serving, waiting]), np.concatenate([arrival, waiting + cells])
    columns = (
        state,
        np.concatenate([order, np.full(len(waiting), WAIT)]),
        np.where(next_state < count, next_state, END),
        np.concatenate([np.ones(len(order)), left_idle[waiting]]),
    )
    by_state = np.argsort(state, kind="stable")
    return HailingLog(states, Tuples(*(column[by_state].astype(np.int32) for column in columns)))


def join_logs(logs: Sequence[HailingLog]) -> HailingLog:
    shifted, states, orders = [], 0, 0
    for log in logs:
        own = log.tuples
        order = np.where(own.order == WAIT, WAIT, own.order + orders)
        next_state = np.where(own.next_state == END, END, own.next_state + states)
        shifted.append(Tuples(own.state + states, order, next_state, own.vehicles))
        states, orders = states + log.states.idle.size, orders + len(log.states.price)
    return HailingLog(_stack([log.states for log in logs]), _stack(shifted))


def played_log(simulator: Simulator, policy: Policy, rng: np.random.Generator) -> tuple[HailingLog, Outcome]:
    decisions = []
    outcome = rollout(simulator, policy, rng, lambda observation, taken, _: decisions.append((observation, taken)))
    return log_of_day(decisions), outcome


def first_come_log(city: City, scenario: HailingScenario, day: Day, seed: int = 0) -> HailingLog:
    """Trip files hold no idle vehicles, so the day is replayed under `first_come`."""
    return played_log(scenario.simulator(city, day, seed), FirstCome(), np.random.default_rng([seed, day.number, 1]))[0]


def _stack(parts: Sequence[Table]) -> Table:
    kind = type(parts[0])
    return kind(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(kind)))
