"""What stage 1 learns from: a row for each decision of a vehicle, linked to that vehicle's next one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from zoo.arrays import Bools, Floats, Ints
from zoo.datamodules.episodes import Record
from zoo.features.pooling import Frame
from zoo.models.triple_bert.paper.view import frame_of
from zoo.nets.pooling.batch import Frames, collate, join_features, join_indices


class Decisions(NamedTuple):
    vehicles: Floats  # [rows, features]
    riders: Floats  # [rows, slots, features]
    rider_count: Ints  # [rows]
    is_match: Bools  # [rows] False where the vehicle waited
    orders: Floats  # [rows, features] zeros where it waited, like the reward
    reward: Floats  # [rows]
    minute: Ints  # [rows] of the episode
    rows_to_next: Ints  # [rows] 0 for a vehicle's last decision

    @classmethod
    def of_episode(cls, steps: Sequence[Frame], keeps_waiting: bool) -> "Decisions":
        """Each step's frame holds only the pairs that were carried out."""

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(step, name) for step in steps])

        sizes = np.array([len(step.vehicles) for step in steps])
        matched, rows = join_indices([step.pair_vehicle for step in steps], sizes), sizes.sum()
        is_match, reward = np.zeros(rows, np.bool_), np.zeros(rows, np.float32)
        orders = np.zeros((rows, steps[0].orders.shape[1]), np.float32)
        is_match[matched], reward[matched] = True, joined("reward")
        orders[matched] = np.concatenate([step.orders[step.pair_order] for step in steps])
        kept = is_match | keeps_waiting
        return cls(
            vehicles=joined("vehicles")[kept],
            riders=joined("riders")[kept],
            rider_count=joined("rider_count")[kept],
            is_match=is_match[kept],
            orders=orders[kept],
            reward=reward[kept],
            minute=np.repeat(np.arange(len(steps)), sizes)[kept],
            rows_to_next=rows_to_next(joined("fleet_row")[kept]),
        )

    def frames(self, device: torch.device) -> Frames:
        """A network's input, with a pair for each match. It suits no BERT, since the rows have no step in common."""
        matched = np.flatnonzero(self.is_match)
        pairs = matched, np.arange(len(matched)), self.reward[matched]
        return collate([frame_of(self.vehicles, self.riders, self.rider_count, self.orders[matched], *pairs)], device)


class DecisionBatch(NamedTuple):
    now: Frames  # a vehicle for each transition
    following: Frames  # the same vehicles at their next decisions
    reward: Tensor  # [transitions]
    minutes: Tensor  # [transitions] between the two; 0 where the episode ended first

    @classmethod
    def of(cls, record: Record, next_record: Record, device: torch.device) -> "DecisionBatch":
        now, following = Decisions(**record), Decisions(**next_record)
        reward, minutes = (join_features([x], device) for x in (now.reward, following.minute - now.minute))
        return cls(now.frames(device), following.frames(device), reward, minutes)


def rows_to_next(vehicle: Ints) -> Ints:
    """[rows] how far below each row the same [rows] `vehicle` comes again, or 0 if it never does."""
    by_vehicle = np.argsort(vehicle, kind="stable")
    earlier, later = by_vehicle[:-1], by_vehicle[1:]
    distance = np.zeros(len(vehicle), np.int64)
    distance[earlier] = np.where(vehicle[earlier] == vehicle[later], later - earlier, 0)
    return distance
