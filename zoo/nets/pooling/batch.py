"""Frames of any sizes joined into one batch of tensors, without padding."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from zoo.arrays import Ints, offsets_of
from zoo.features.pooling import Frame
from zoo.nets.devices import CPU, send
from zoo.nets.segments import Segments


class PackedRiders(NamedTuple):
    """Riders laid out for a recurrent layer: every vehicle's first, then every second one, and so on."""

    features: Tensor  # [riders, features]
    vehicle: Tensor  # [riders] row of `vehicles`; the fullest vehicles come first
    mirror: Tensor  # [riders] who has this place when each vehicle's riders are read from the last
    sizes: list[int]  # how many vehicles have a first rider, a second, and so on; never 0

    @property
    def loaded(self) -> Tensor:  # [vehicles with riders] rows of `vehicles`
        return self.vehicle[: self.sizes[0]]


class Frames(NamedTuple):
    """The fields of `Frame`, end to end, with indices that count through the whole batch."""

    vehicles: Tensor  # [vehicles, features]
    vehicle_sets: Segments
    vehicle_zones: Tensor  # [vehicles, 2]
    riders: PackedRiders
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


def collate(frames: Sequence[Frame], device: torch.device = CPU) -> Frames:
    """Every size and position is worked out on the host and sent in one copy, so nothing waits for the device.

    A frame from replay has its features on the device already.
    """

    def features(name: str) -> Tensor:
        return join_features([getattr(frame, name) for frame in frames], device)

    def sizes(table: str) -> Ints:
        return np.array([getattr(frame, table).shape[0] for frame in frames])

    def indices(name: str, into: Ints) -> Ints:
        return join_indices([getattr(frame, name) for frame in frames], into)

    vehicles, orders, zones, riders = sizes("vehicles"), sizes("orders"), sizes("zones"), features("riders")
    rider_vehicle, slot, mirror, rider_sizes = _pack_riders(np.concatenate([frame.rider_count for frame in frames]))
    positions = {
        "vehicle_sets": Segments.layout(vehicles),
        "vehicle_zones": indices("vehicle_zones", zones),
        "riders": np.stack([rider_vehicle * riders.shape[1] + slot, rider_vehicle, mirror]),
        "order_sets": Segments.layout(orders),
        "order_zones": indices("order_zones", zones),
        "neighbours": indices("neighbours", sizes("fleet")),
        "pair_vehicle": indices("pair_vehicle", vehicles),
        "pair_order": indices("pair_order", orders),
    }
    sent = dict(zip(positions, send(device, *positions.values()), strict=True))
    seat, vehicle_of_rider, mirrored_rider = sent["riders"]
    return Frames(
        vehicles=features("vehicles"),
        vehicle_sets=Segments.of(vehicles, sent["vehicle_sets"]),
        vehicle_zones=sent["vehicle_zones"],
        riders=PackedRiders(riders.flatten(0, 1).index_select(0, seat), vehicle_of_rider, mirrored_rider, rider_sizes),
        orders=features("orders"),
        order_sets=Segments.of(orders, sent["order_sets"]),
        order_zones=sent["order_zones"],
        zones=features("zones").unflatten(0, (len(frames), int(zones[0]))),
        fleet_size=features("fleet_size"),
        fleet=features("fleet"),
        neighbours=sent["neighbours"],
        pair_vehicle=sent["pair_vehicle"],
        pair_order=sent["pair_order"],
        pairs=features("pairs"),
        reward=features("reward"),
    )


def join_features(tables: Sequence[Any], device: torch.device) -> Tensor:
    """Arrays, or tensors on the device, end to end in float32."""
    if isinstance(tables[0], Tensor):
        with torch.autocast(device.type, enabled=False):  # bf16 autocast refuses to join float16
            return torch.cat(list(tables)).float()
    return torch.from_numpy(np.concatenate(tables)).to(device, non_blocking=True).float()


def join_indices(indices: Sequence[Ints], sizes: Ints) -> Ints:
    """Indices into tables of these sizes, as indices into the tables laid end to end."""
    return np.concatenate([own + start for own, start in zip(indices, offsets_of(sizes)[:-1], strict=True)])


def _pack_riders(count: Ints) -> tuple[Ints, Ints, Ints, list[int]]:
    """From [vehicles] their numbers of riders: each packed rider's vehicle, slot and mirror, and each slot's size."""
    fullest_first = np.argsort(-count, kind="stable")
    sizes = np.array([np.count_nonzero(count > slot) for slot in range(count.max(initial=0))], dtype=np.int64)
    slot, rank = Segments.layout(sizes)
    vehicle = fullest_first[rank]
    mirror = offsets_of(sizes)[count[vehicle] - 1 - slot] + rank
    return vehicle, slot, mirror, sizes.tolist()
