"""From hailing states to a network's inputs. Training and acting both pass through here."""

from dataclasses import replace

import numpy as np

from zoo.arrays import Floats, Ints, ranges
from zoo.sim.hailing.log import States
from zoo.sim.hailing.observation import HailingObservation

COUNTS = 6  # idle, orders, orders per idle vehicle, and vehicles arriving in one, two and more periods
OWN_COUNTS = 2  # the paper's state has the first two
TRIP = 2  # minutes, price


def log_counts(states: States) -> Floats:  # [states, COUNTS]
    soon, later, rest = states.arriving[:, 0], states.arriving[:, 1], states.arriving[:, 2:].sum(axis=1)
    columns = [states.idle, states.orders, states.orders, soon, later, rest]
    counts = np.log1p(np.stack(columns, axis=-1, dtype=np.float32))
    counts[..., 2] -= counts[..., 0]
    return counts.reshape(-1, COUNTS)


def log_trips(states: States) -> Floats:  # [orders, TRIP]
    return np.log(np.stack([states.minutes, states.price], axis=1).clip(1e-3))


def order_sets(states: States, state: Ints) -> tuple[Ints, Ints]:
    """[actions] the state and the position of every order in these states' sets."""
    sizes = states.orders.ravel()[state]
    return np.repeat(state, sizes), ranges(states.first_order[state], sizes)


def whole_period(states: States, observation: HailingObservation) -> States:
    """The observation's states with the counts of a whole period, which is what a network has learned from."""
    idle, orders = observation.period_counts()
    return replace(states, idle=idle[None], orders=orders[None])  # type: ignore[arg-type]
