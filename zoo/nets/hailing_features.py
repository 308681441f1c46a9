"""Hailing states and actions as tensors. Training and acting both build them here."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from zoo.arrays import Ints, ranges
from zoo.city.grid import Grid
from zoo.sim.hailing.log import States, states_of
from zoo.sim.hailing.observation import HailingObservation

COUNTS = 6  # idle, orders, orders per idle vehicle, and vehicles arriving in one, two and more periods
OWN_COUNTS = 2  # the paper's state has the first two
TRIP = 2  # minutes, price
HARMONICS = 6
CLOCK = 2 * HARMONICS + 2


class Actions(NamedTuple):
    """State-action pairs. Waiting is a free trip of one period to the vehicle's own cell."""

    cell: Tensor  # [actions]
    period: Tensor  # [actions]
    counts: Tensor  # [actions, COUNTS] of the cell, standardised
    destination: Tensor  # [actions]
    destination_counts: Tensor  # [actions, COUNTS] now, standardised
    periods: Tensor  # [actions]
    trip: Tensor  # [actions, TRIP] standardised
    reward: Tensor  # [actions]

    def select(self, rows: Tensor | slice) -> "Actions":
        return Actions(*(column[rows] for column in self))


class Scaler(nn.Module):
    """Means and spreads of the log, saved with the weights."""

    counts: Tensor  # [2, COUNTS]
    trip: Tensor  # [2, TRIP]
    reward_per_price: Tensor  # []

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("counts", torch.tensor([[0.0], [1.0]]).repeat(1, COUNTS))
        self.register_buffer("trip", torch.tensor([[0.0], [1.0]]).repeat(1, TRIP))
        self.register_buffer("reward_per_price", torch.tensor(0.0))

    @property
    def is_fitted(self) -> bool:
        return bool(self.reward_per_price > 0)

    def fit(self, states: States, reward_per_price: float | None) -> None:
        """Without `reward_per_price` the mean order is worth 1, whatever the currency."""
        for moments, values in ((self.counts, _log_counts(states)), (self.trip, _log_trips(states))):
            moments.copy_(torch.stack([values.mean(0), values.std(0, correction=0).clamp(min=0.1)]))
        self.reward_per_price.fill_(reward_per_price or 1 / float(states.price.mean()))


class StateTensors:
    """`States` on the scaler's device. A row after the last order stands for waiting, so `WAIT` (-1) finds it."""

    def __init__(self, states: States, scaler: Scaler) -> None:
        self.states, self.device, self.cells = states, scaler.counts.device, states.idle.shape[1]
        self.period = self.put(states.period)
        self.counts = (_log_counts(states).to(self.device) - scaler.counts[0]) / scaler.counts[1]
        trip = (_log_trips(states).to(self.device) - scaler.trip[0]) / scaler.trip[1]
        self.trip = nn.functional.pad(trip, (0, 0, 0, 1), value=-3.0)
        self.destination = self.put(np.append(states.destination, 0))
        self.periods = self.put(np.append(states.periods, 1))
        self.reward = (
            nn.functional.pad(torch.from_numpy(states.price).to(self.device), (0, 1)) * scaler.reward_per_price
        )

    def put(self, positions: Ints) -> Tensor:
        return torch.from_numpy(positions.astype(np.int64, copy=False)).to(self.device, non_blocking=True)

    def actions(self, state: Ints, order: Ints) -> Actions:
        """`order` is a position among the states' orders, or `WAIT`."""
        at, row = self.put(state), self.put(order)
        moment = at.div(self.cells, rounding_mode="trunc")
        cell = at - moment * self.cells
        destination = torch.where(row < 0, cell, self.destination[row])
        return Actions(
            cell=cell,
            period=self.period[moment],
            counts=self.counts.index_select(0, at),
            destination=destination,
            destination_counts=self.counts.index_select(0, at - cell + destination),
            periods=self.periods[row],
            trip=self.trip[row],
            reward=self.reward[row],
        )


def order_sets(states: States, state: Ints) -> tuple[Ints, Ints]:
    """[actions] the state and the position of every order in these states' sets."""
    sizes = states.orders.ravel()[state]
    return np.repeat(state, sizes), ranges(states.first_order[state], sizes)


def observed_actions(observation: HailingObservation, scaler: Scaler) -> tuple[States, Ints, Actions]:
    """The observation as states, [orders] where it has each of their orders, and those orders as actions."""
    states, by_cell = states_of(observation)
    idle, orders = observation.period_counts()
    whole_period = replace(states, idle=idle[None], orders=orders[None])  # type: ignore[arg-type]
    actions = StateTensors(whole_period, scaler).actions(*order_sets(states, np.arange(states.idle.size)))
    return states, by_cell, actions


class Places(nn.Module):
    """A cell's coordinates beside a learned embedding."""

    xy: Tensor  # [cells, 2]

    def __init__(self, cells: Grid, embedding: int) -> None:
        super().__init__()
        self.register_buffer("xy", torch.from_numpy(cells.unit_xy), persistent=False)
        self.embedding = nn.Parameter(0.1 * torch.randn(len(cells), embedding))
        self.width = embedding + 2

    def forward(self, cell: Tensor) -> Tensor:  # [actions] -> [actions, width]
        return torch.cat([self.xy, self.embedding], dim=1).index_select(0, cell)


class Clock(nn.Module):
    """The time of day as waves, a ramp, and the nearness of the day's end."""

    table: Tensor  # [periods + 1, CLOCK]

    def __init__(self, length: int) -> None:
        super().__init__()
        time = torch.linspace(0, 1, length + 1)[:, None]
        angles = 2 * torch.pi * time * torch.arange(1, HARMONICS + 1)
        table = torch.cat([angles.sin(), angles.cos(), 2 * time - 1, 3 * torch.exp(16 * (time - 1))], dim=1)
        self.register_buffer("table", table, persistent=False)
        self.length = length

    def forward(self, period: Tensor) -> Tensor:  # [actions] -> [actions, CLOCK]
        return self.table.index_select(0, period.clamp(max=self.length))


def _log_counts(states: States) -> Tensor:  # [states, COUNTS]
    soon, later, rest = states.arriving[:, 0], states.arriving[:, 1], states.arriving[:, 2:].sum(axis=1)
    counts = np.log1p(
        np.stack([states.idle, states.orders, states.orders, soon, later, rest], axis=-1, dtype=np.float32)
    )
    counts[..., 2] -= counts[..., 0]
    return torch.from_numpy(counts.reshape(-1, COUNTS))


def _log_trips(states: States) -> Tensor:  # [orders, TRIP]
    return torch.from_numpy(np.log(np.stack([states.minutes, states.price], axis=1).clip(1e-3)))
