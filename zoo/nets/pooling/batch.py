"""Frames of any sizes joined into one batch of tensors, without padding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence

from zoo.arrays import Ints, offsets_of
from zoo.features.pooling import Frame
from zoo.nets.segments import Segments


class Frames(NamedTuple):
    """The fields of `Frame`, end to end, with indices that count through the whole batch."""

    vehicles: Tensor  # [vehicles, features]
    vehicle_sets: Segments
    vehicle_zones: Tensor  # [vehicles, 2]
    loaded: Tensor  # [vehicles with riders] rows of `vehicles`
    riders: PackedSequence | None  # of the loaded vehicles, if there are any
    orders: Tensor  # [orders, features]
    order_sets: Segments
    order_zones: Tensor  # [orders, 2]
    zones: Tensor  # [frames, zones, features]
    fleet_size: Tensor  # [frames]
    fleet: Tensor  # [all vehicles, features]
    neighbours: Tensor  # [vehicles, 1 + neighbours]
    pair_vehicle: Tensor  # [pairs]
    pair_order: Tensor  # [pairs]
    pairs: Tensor  # [pairs, features]
    reward: Tensor  # [pairs]

    def to(self, device: torch.device, non_blocking: bool = False) -> "Frames":
        return Frames(*(None if part is None else part.to(device, non_blocking=non_blocking) for part in self))  # type: ignore[arg-type, attr-defined]


def join_indices(indices: Sequence[Ints], sizes: Sequence[int]) -> Tensor:
    """Indices into tables of these sizes, as indices into the tables laid end to end."""
    starts = offsets_of(np.array(sizes))[:-1]
    return torch.from_numpy(np.concatenate([own + start for own, start in zip(indices, starts, strict=True)])).long()


def collate(frames: Sequence[Frame]) -> Frames:
    def joined(name: str) -> Tensor:
        return torch.from_numpy(np.concatenate([getattr(frame, name) for frame in frames]))

    def indices(name: str, table: str) -> Tensor:
        return join_indices([getattr(f, name) for f in frames], [len(getattr(f, table)) for f in frames])

    count = joined("rider_count")
    loaded = count.nonzero()[:, 0]
    riders = joined("riders").index_select(0, loaded).float()
    return Frames(
        vehicles=joined("vehicles").float(),
        vehicle_sets=Segments.of(np.array([len(frame.vehicles) for frame in frames])),
        vehicle_zones=indices("vehicle_zones", "zones"),
        loaded=loaded,
        riders=pack_padded_sequence(riders, count[loaded].long(), True, enforce_sorted=False) if len(loaded) else None,
        orders=joined("orders").float(),
        order_sets=Segments.of(np.array([len(frame.orders) for frame in frames])),
        order_zones=indices("order_zones", "zones"),
        zones=joined("zones").float().unflatten(0, (len(frames), len(frames[0].zones))),
        fleet_size=joined("fleet_size"),
        fleet=joined("fleet").float(),
        neighbours=indices("neighbours", "fleet"),
        pair_vehicle=indices("pair_vehicle", "vehicles"),
        pair_order=indices("pair_order", "orders"),
        pairs=joined("pairs").float(),
        reward=joined("reward"),
    )
