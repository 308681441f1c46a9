"""What a hailing assignment may be, for the simulator and for `dispatch` alike."""

import numpy as np
from numpy.typing import ArrayLike

from zoo.arrays import Ints
from zoo.errors import ZooError


def checked_assignment(assignment: ArrayLike, origin: Ints, idle: Ints) -> tuple[Ints, Ints]:
    """[matches] positions among the orders on offer, and [cells] the vehicles that they take from each cell.

    `origin` is [orders] the cell of each order on offer, and `idle` is [cells] vehicles.
    """
    positions = _checked_positions(np.asarray(assignment), len(origin))
    departures = np.bincount(origin[positions], minlength=len(idle))
    if np.count_nonzero(departures > idle):
        cell = int(np.argmax(departures - idle))
        raise ZooError(f"Illegal assignment: {departures[cell]} orders for {idle[cell]} idle vehicles in cell {cell}.")
    return positions, departures


def _checked_positions(positions: Ints, orders: int) -> Ints:
    if positions.size == 0:
        return np.empty(0, dtype=np.int64)
    is_list = positions.ndim == 1 and positions.dtype.kind in "iu"
    # Read as unsigned, a negative position is too large.
    if not is_list or (positions := positions.astype(np.int64, copy=False)).view(np.uint64).max() >= orders:
        raise ZooError(f"Illegal assignment: expected a list of positions among the {orders} orders on offer.")
    if np.count_nonzero(times := np.bincount(positions)) < len(positions):
        raise ZooError(f"Illegal assignment: order {times.argmax()} is taken more than once.")
    return positions
