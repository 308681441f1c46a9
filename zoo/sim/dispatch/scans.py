"""Compiled passes over a table's columns. In a call of a few milliseconds, a chain of NumPy's would be felt."""

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.sim.jit import kernel, subroutine

EMPTY = -1
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # spreads ids that follow a pattern


def hash_ids(ids: Ints) -> tuple[Ints, bool]:
    """A hash table of the rows of these int64 ids, and whether each is there only once."""
    table = np.full(max(4, 1 << (3 * len(ids)).bit_length()), EMPTY, np.int32)
    return table, _enter_all(ids, table)


@kernel
def _enter_all(ids: Ints, table: Ints) -> bool:
    is_unique = True
    for row in range(len(ids)):
        slot = _slot_of(ids[row], ids, table)
        is_unique &= table[slot] == EMPTY
        table[slot] = row
    return is_unique


@kernel
def find_ids(wanted: Ints, ids: Ints, table: Ints) -> Ints:
    """[wanted] the row of each, or `EMPTY`."""
    rows = np.empty(len(wanted), np.int64)
    for at in range(len(wanted)):
        rows[at] = table[_slot_of(wanted[at], ids, table)]
    return rows


@subroutine
def _slot_of(key: int, ids: Ints, table: Ints) -> int:
    slot = np.int64(np.uint64(key) * GOLDEN >> np.uint64(32)) & len(table) - 1
    while table[slot] != EMPTY and ids[table[slot]] != key:
        slot = slot + 1 & len(table) - 1
    return int(slot)


@kernel
def filled_amounts(values: Floats, default: float, most: float, whole: bool) -> tuple[Floats, Bools]:
    """[rows] with `default` for NaN, and which are not numbers from 0 to `most`, or not `whole`."""
    filled, is_wrong = np.empty(len(values)), np.empty(len(values), np.bool_)
    for row in range(len(values)):
        value = default if np.isnan(values[row]) else values[row]
        filled[row], is_wrong[row] = value, value < 0 or value > most or (whole and value != np.floor(value))
    return filled, is_wrong


@kernel
def look_up_places(
    lat: Floats, lon: Floats, middle: tuple[float, float], km_per_degree: tuple[float, float], raster: tuple
) -> tuple[Ints, Floats, int]:
    """`Grid.project` and `Grid.locate` in one pass, as far as the raster remembers.

    Returns [points] nodes, [points, 2] km, and how many nodes are negative: outside the city, or not yet looked up.
    """
    corner, pixel_km, memory = raster
    node, xy_km, unplaced = np.empty(len(lat), np.int32), np.empty((len(lat), 2)), 0
    for point in range(len(lat)):
        east = lon[point] - middle[1]
        east += 360 * ((east < -180) - (east > 180))
        x, y = east * km_per_degree[1], (lat[point] - middle[0]) * km_per_degree[0]
        column, row = (x - corner[0]) / pixel_km, (y - corner[1]) / pixel_km
        is_within = 0 <= column < memory.shape[0] and 0 <= row < memory.shape[1] and abs(lon[point]) <= 180
        node[point] = memory[np.uint32(column), np.uint32(row)] - 2 if is_within else -1
        xy_km[point, 0], xy_km[point, 1] = x, y
        unplaced += node[point] < 0
    return node, xy_km, unplaced
