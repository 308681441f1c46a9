"""Compiled changes to the fleet: taking orders on, and driving."""

from typing import NamedTuple

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.sim.jit import kernel

EMPTY = -1


class State(NamedTuple):
    """Times are minutes since midnight."""

    node: Ints  # [vehicles] where it stands, or the end of its edge
    ready: Floats  # [vehicles] when it can leave that node
    rider: Ints  # [vehicles, slots] orders in drop-off order, then `EMPTY`
    origin: Ints  # [orders]
    destination: Ints  # [orders]
    seats: Ints  # [orders]
    assigned: Floats  # [orders] NaN until it happens, like the next two
    pickup: Floats  # [orders]
    dropoff: Floats  # [orders]


@kernel
def take_on(state: State, vehicle: Ints, order: Ints, slot: Ints, now: float) -> None:
    rider = state.rider
    for i in range(len(vehicle)):
        v = vehicle[i]
        for behind in range(rider.shape[1] - 1, slot[i], -1):
            rider[v, behind] = rider[v, behind - 1]
        rider[v, slot[i]], state.assigned[order[i]] = order[i], now
        state.ready[v] = max(state.ready[v], now)


@kernel
def drive(state: State, drive_min: Floats, factor: float, boarding_min: float, next_hop: Ints, until: float) -> None:
    """Follow every route up to the time `until`, recording pick-ups and drop-offs. An edge once begun is finished."""
    node, ready, rider, origin, destination, _, _, pickup, dropoff = state
    slots = rider.shape[1]
    for v in range(len(node)):
        at, clock = node[v], ready[v]
        while rider[v, 0] != EMPTY and clock <= until:
            pending = EMPTY
            for slot in range(slots):
                if rider[v, slot] != EMPTY and np.isnan(pickup[rider[v, slot]]):
                    pending = rider[v, slot]
            stop = destination[rider[v, 0]] if pending == EMPTY else origin[pending]
            while at != stop and clock < until:
                hop = next_hop[at, stop]
                # As a difference, so that the hops add up to exactly the time that was promised.
                clock += factor * drive_min[at, stop] - factor * drive_min[hop, stop]
                at = hop
            if at != stop or clock > until:
                break
            if pending != EMPTY:
                pickup[pending] = clock
                clock += boarding_min
            else:
                dropoff[rider[v, 0]] = clock
                for slot in range(slots - 1):
                    rider[v, slot] = rider[v, slot + 1]
                rider[v, slots - 1] = EMPTY
        node[v], ready[v] = at, clock


@kernel
def riders_of(state: State, now: float) -> tuple[Ints, Ints, Ints, Floats, Floats]:
    """The fields of `Riders`."""
    _, _, rider, origin, destination, seats, assigned, pickup, _ = state
    vehicles, slots = rider.shape
    whole, minutes = np.zeros((3, vehicles, slots), np.int32), np.zeros((2, vehicles, slots))
    for v in range(vehicles):
        for slot in range(slots):
            order = rider[v, slot]
            if order == EMPTY:
                break
            whole[0, v, slot], whole[1, v, slot], whole[2, v, slot] = seats[order], origin[order], destination[order]
            minutes[0, v, slot], minutes[1, v, slot] = now - assigned[order], now - pickup[order]
    return whole[0], whole[1], whole[2], minutes[0], minutes[1]
