"""Frames of any sizes joined into one batch of tensors, without padding."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from zoo.arrays import Ints
from zoo.features.pooling import PAIR_FIELDS, Frame
from zoo.nets.devices import CPU, send
from zoo.nets.precision import full_precision
from zoo.nets.segments import Segments
from zoo.sim.jit import kernel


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

    def keep_pairs(self, kept: Tensor) -> "Frames":
        return self._replace(**{name: getattr(self, name).index_select(0, kept) for name in PAIR_FIELDS})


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

    vehicles, orders, zones = sizes("vehicles"), sizes("orders"), sizes("zones")
    riders = _join_riders([frame.riders for frame in frames], device)
    packed, rider_sizes = _pack_riders(np.concatenate([frame.rider_count for frame in frames]), riders.shape[1])
    positions = {
        "vehicle_sets": Segments.layout(vehicles),
        "vehicle_zones": indices("vehicle_zones", zones),
        "riders": packed,
        "order_sets": Segments.layout(orders),
        "order_zones": indices("order_zones", zones),
        "neighbours": indices("neighbours", sizes("fleet")),
        "pair_vehicle": indices("pair_vehicle", vehicles),
        "pair_order": indices("pair_order", orders),
    }
    sent = dict(zip(positions, send(device, *positions.values()), strict=True))
    seat, vehicle_of_rider, mirrored_rider = sent["riders"]
    rider_features = riders.flatten(0, 1).index_select(0, seat)
    return Frames(
        vehicles=features("vehicles"),
        vehicle_sets=Segments.of(vehicles, sent["vehicle_sets"]),
        vehicle_zones=sent["vehicle_zones"],
        riders=PackedRiders(rider_features, vehicle_of_rider, mirrored_rider, rider_sizes.tolist()),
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
        with full_precision(tables[0]):  # bf16 autocast refuses to join float16
            return torch.cat(list(tables)).float()
    # A lone table needs no copy, unless it is read-only, which a tensor cannot be.
    joined = tables[0] if len(tables) == 1 and tables[0].flags.writeable else np.concatenate(tables)
    return torch.from_numpy(joined).to(device, non_blocking=True).float()


def _join_riders(tables: Sequence[Any], device: torch.device) -> Tensor:
    """[vehicles, slots, features]. Fleets with fewer seats than another in the batch get empty slots."""
    slots = {table.shape[1] for table in tables}
    if len(slots) > 1:
        tables = [functional.pad(torch.as_tensor(x, device=device), (0, 0, 0, max(slots) - x.shape[1])) for x in tables]
    return join_features(tables, device)


def join_indices(indices: Sequence[Ints], sizes: Ints) -> Ints:
    """Indices into tables of these sizes, as indices into the tables laid end to end."""
    if len(indices) == 1:
        return indices[0]
    starts = np.cumsum(sizes) - sizes
    return np.concatenate([own + start for own, start in zip(indices, starts, strict=True)])


@kernel
def _pack_riders(count: Ints, slots: int) -> tuple[Ints, Ints]:
    """From [vehicles] their numbers of riders: [3, riders] each one's seat, vehicle and mirror, and [slots] sizes."""
    sizes = np.zeros(slots + 1, np.int64)
    for riders in count:
        for slot in range(riders):
            sizes[slot] += 1
    start = np.cumsum(sizes) - sizes
    next_rank = sizes.copy()  # vehicles with n riders follow the `sizes[n]` fuller ones
    packed = np.empty((3, sizes.sum()), np.int64)
    for vehicle, riders in enumerate(count):
        rank = next_rank[riders]
        next_rank[riders] += 1
        for slot in range(riders):
            at = start[slot] + rank
            packed[0, at], packed[1, at] = vehicle * slots + slot, vehicle
            packed[2, at] = start[riders - 1 - slot] + rank
    return packed, sizes[sizes > 0]
