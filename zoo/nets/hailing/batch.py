"""Hailing states and actions as tensors. Training and acting both build them here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from zoo.arrays import Ints
from zoo.features.hailing import COUNTS, TRIP, log_counts, log_trips, order_sets, whole_period
from zoo.nets.devices import send
from zoo.sim.hailing.log import States, states_of
from zoo.sim.hailing.observation import HailingObservation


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

    @classmethod
    def join(cls, parts: Sequence["Actions"]) -> "Actions":
        return parts[0] if len(parts) == 1 else cls(*(torch.cat(columns) for columns in zip(*parts, strict=True)))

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
        for moments, table in ((self.counts, log_counts(states)), (self.trip, log_trips(states))):
            values = torch.from_numpy(table)
            moments.copy_(torch.stack([values.mean(0), values.std(0, correction=0).clamp(min=0.1)]))
        self.reward_per_price.fill_(reward_per_price or 1 / float(states.price.mean()))


class StateTensors:
    """`States` on the scaler's device. A row after the last order stands for waiting, so `WAIT` (-1) finds it."""

    def __init__(self, states: States, scaler: Scaler) -> None:
        self.states, self.device, self.cells = states, scaler.counts.device, states.idle.shape[1]
        self.period = self.put(states.period)
        self.counts = (torch.from_numpy(log_counts(states)).to(self.device) - scaler.counts[0]) / scaler.counts[1]
        trip = (torch.from_numpy(log_trips(states)).to(self.device) - scaler.trip[0]) / scaler.trip[1]
        self.trip = nn.functional.pad(trip, (0, 0, 0, 1), value=-3.0)
        self.destination = self.put(np.append(states.destination, 0))
        self.periods = self.put(np.append(states.periods, 1))
        self.reward = (
            nn.functional.pad(torch.from_numpy(states.price).to(self.device), (0, 1)) * scaler.reward_per_price
        )

    def put(self, positions: Ints) -> Tensor:
        return send(self.device, positions)[0]

    def actions(self, state: Ints, order: Ints) -> Actions:
        """`order` is a position among the states' orders, or `WAIT`."""
        at, row = send(self.device, state, order)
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


def observed_actions(observation: HailingObservation, scaler: Scaler) -> tuple[States, Ints, Actions]:
    """The observation as states, [orders] where it has each of their orders, and those orders as actions."""
    states, by_cell = states_of(observation)
    tensors = StateTensors(whole_period(states, observation), scaler)
    return states, by_cell, tensors.actions(*order_sets(states, np.arange(states.idle.size)))
