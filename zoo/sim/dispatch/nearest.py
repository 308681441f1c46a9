"""The vehicles that are nearest to each order, and the junction that is nearest to a place, by their coordinates.

The search is a k-d tree of our own, because orders take vehicles out of it, which SciPy's does not allow.
"""

from typing import Any, NamedTuple

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.sim.jit import kernel, subroutine

CHOICES = 3  # for each order: its two nearest vehicles, and last the nearest that no earlier order has claimed
NONE = -1
LEAF = 12


class Tree(NamedTuple):
    """Branch b holds the points from `span[b, 0]` to `span[b, 1]`. Its two halves are `child[b]` and the next."""

    vehicle: Ints  # [points]
    xy: Floats  # [points, 2]
    span: Ints  # [branches, 2]
    box: Floats  # [branches, 4] west, south, east, north
    child: Ints  # [branches] 0 for a leaf
    parent: Ints  # [branches]


def find_nearest(vehicle_xy: Floats, vehicles: Ints, order_xy: Floats, orders: Ints, near: Ints) -> None:
    """Fill these `orders`' rows of [all orders, CHOICES] `near` from among these `vehicles`, which must be some.

    The claims give a crowd of orders, whose nearest vehicles are the same few, one each of those that come next.
    """
    tree = tree_of(vehicle_xy, vehicles)
    _search_and_claim(tree, tree.span[:, 1] - tree.span[:, 0], order_xy, orders, near)


@kernel
def _search_and_claim(tree: Tree, unclaimed: Ints, order_xy: Floats, orders: Ints, near: Ints) -> None:
    """`unclaimed` is [branches] how many points each has left. They come first in a leaf."""
    vehicle, xy, span, box, child, parent = tree
    stack, best = np.empty(len(child), np.int64), np.empty(CHOICES)
    last = CHOICES - 1
    for order in orders:
        x, y = order_xy[order, 0], order_xy[order, 1]
        best[0] = best[1] = best[last] = np.inf
        stack[0], depth, claim, claim_leaf = 0, 1, NONE, NONE
        while depth:
            depth -= 1
            branch = stack[depth]
            gap = _squared_gap(box, branch, x, y)
            if gap >= best[1] and (gap >= best[last] or not unclaimed[branch]):
                continue
            if child[branch]:
                depth = _push_halves(box, child[branch], x, y, stack, depth)
                continue
            start = span[branch, 0]
            # Only a depot, whose vehicles are all as near, makes a larger leaf.
            for point in range(start, min(span[branch, 1], start + LEAF)):
                squared = (xy[point, 0] - x) ** 2 + (xy[point, 1] - y) ** 2
                if squared < best[last] and point < start + unclaimed[branch]:
                    best[last], claim, claim_leaf = squared, point, branch
                if squared < best[1]:
                    best[1], near[order, 1] = squared, vehicle[point]
                    if squared < best[0]:
                        best[0], best[1] = squared, best[0]
                        near[order, 0], near[order, 1] = near[order, 1], near[order, 0]
        if claim != NONE:
            near[order, last] = vehicle[claim]
            _swap(vehicle, xy, claim, span[claim_leaf, 0] + unclaimed[claim_leaf] - 1)
            while claim_leaf != NONE:
                unclaimed[claim_leaf] -= 1
                claim_leaf = parent[claim_leaf]


@kernel
def nearest_within(tree: Tree, reach_km: float, place_xy: Floats) -> Ints:
    """[places] the nearest of the tree's points that is in reach, or `NONE`."""
    index, xy, span, box, child, _ = tree
    nearest, stack = np.empty(len(place_xy), np.int32), np.empty(len(child), np.int64)
    gaps = np.empty(len(child))  # of the branches on the stack
    for place in range(len(place_xy)):
        x, y, least = place_xy[place, 0], place_xy[place, 1], reach_km**2
        nearest[place], stack[0], gaps[0], depth = NONE, 0, 0.0, 1 if np.isfinite(x + y) else 0
        while depth:
            depth -= 1
            branch, gap = stack[depth], gaps[depth]
            while gap < least and child[branch]:  # on into the nearer half
                half = child[branch]
                one, other = _squared_gap(box, half, x, y), _squared_gap(box, half + 1, x, y)
                stack[depth], gaps[depth] = half + (other >= one), max(one, other)
                branch, gap, depth = half + (other < one), min(one, other), depth + 1
            for point in range(span[branch, 0], span[branch, 1] if gap < least else 0):
                squared = (xy[point, 0] - x) ** 2 + (xy[point, 1] - y) ** 2
                if squared < least:
                    least, nearest[place] = squared, index[point]
    return nearest


def with_nearest(vehicle: Ints, order: Ints, near: Ints) -> tuple[Ints, Ints]:
    """These [pairs], in which an order's lie together, and those of `near` that they lack."""
    vehicle_out, order_out = np.empty((2, len(order) + near.size), np.int32)
    start, end = np.zeros(len(near), np.int64), np.zeros(len(near), np.int64)
    count = _merge(vehicle, order, near, start, end, vehicle_out, order_out)
    return vehicle_out[:count], order_out[:count]


@kernel
def _merge(vehicle: Ints, order: Ints, near: Ints, start: Ints, end: Ints, vehicle_out: Ints, order_out: Ints) -> int:
    count = 0
    for pair in range(len(order)):
        end[order[pair]] = pair + 1
        if not pair or order[pair] != order[pair - 1]:
            start[order[pair]] = pair
    for own in range(len(near)):
        first = count
        for pair in range(start[own], end[own]):
            vehicle_out[count], order_out[count], count = vehicle[pair], own, count + 1
        for choice in range(CHOICES):
            is_new = near[own, choice] != NONE
            for pair in range(first, count):
                is_new &= vehicle_out[pair] != near[own, choice]
            vehicle_out[count], order_out[count], count = near[own, choice], own, count + is_new
    return count


def tree_of(vehicle_xy: Floats, vehicles: Ints) -> Tree:
    most = 2 * len(vehicles)
    span, box = np.empty((most, 2), np.int64), np.empty((most, 4))
    branches: Any = span, box, np.empty(most, np.int64), np.empty(most, np.int64)
    points: Any = vehicles.copy(), vehicle_xy.take(vehicles, axis=0)
    count = _grow(*points, *branches)
    return Tree(*points, *(column[:count] for column in branches))


@kernel
def _grow(vehicle: Ints, xy: Floats, span: Ints, box: Floats, child: Ints, parent: Ints) -> int:
    """Returns the number of branches. A branch is cut across the middle of its longer side."""
    span[0, 0], span[0, 1], parent[0], branch, count = 0, len(vehicle), NONE, 0, 1
    while branch < count:
        start, end = span[branch, 0], span[branch, 1]
        west, south, east, north = np.inf, np.inf, -np.inf, -np.inf
        for point in range(start, end):
            x, y = xy[point, 0], xy[point, 1]
            west, south, east, north = min(west, x), min(south, y), max(east, x), max(north, y)
        box[branch, 0], box[branch, 1], box[branch, 2], box[branch, 3], child[branch] = west, south, east, north, 0
        if end - start > LEAF and max(east - west, north - south) > 1e-6:
            axis, middle = (0, (west + east) / 2) if east - west > north - south else (1, (south + north) / 2)
            cut = start
            for point in range(start, end):  # swapping always is quicker than a branch that is guessed wrongly
                is_below = xy[point, axis] < middle
                _swap(vehicle, xy, point, cut)
                cut += is_below
            span[count, 0], span[count, 1], span[count + 1, 0], span[count + 1, 1] = start, cut, cut, end
            child[branch], parent[count], parent[count + 1], count = count, branch, branch, count + 2
        branch += 1
    return count


@subroutine
def _push_halves(box: Floats, first: int, x: float, y: float, stack: Ints, depth: int) -> int:
    """The nearer goes on top. Returns the new depth."""
    nearer = int(_squared_gap(box, first + 1, x, y) < _squared_gap(box, first, x, y))
    stack[depth], stack[depth + 1] = first + 1 - nearer, first + nearer
    return depth + 2


@subroutine
def _squared_gap(box: Floats, branch: int, x: float, y: float) -> float:
    own = np.uint32(branch)
    return max(box[own, 0] - x, x - box[own, 2], 0.0) ** 2 + max(box[own, 1] - y, y - box[own, 3], 0.0) ** 2


@subroutine
def _swap(vehicle: Ints, xy: Floats, one: int, other: int) -> None:
    vehicle[one], vehicle[other] = vehicle[other], vehicle[one]
    xy[one, 0], xy[other, 0] = xy[other, 0], xy[one, 0]
    xy[one, 1], xy[other, 1] = xy[other, 1], xy[one, 1]
