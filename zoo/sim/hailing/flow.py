"""The most valuable flow through a network: the primal-dual method, on prices rounded ever finer, to eight digits.

Each node has a value. A flow is the best one if it is balanced, fills every arc whose price exceeds the fall in value
along it, and leaves empty every arc whose price is less. Every step here keeps the last two, and works on the first.
"""

from heapq import heappop, heappush
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from zoo.arrays import Floats, Ints, offsets_of
from zoo.sim.jit import kernel

UNLIMITED = 2**30
# Prices are whole numbers, and the mean one is this large, round by round. Coarse prices tie, so one search serves many
# units; a finer round then changes little.
PRICE_STEPS = (1, 4, 16, 64, 512, 2**28)
# A round first tries the arcs whose price was within this many of the last round's steps of the fall in value.
NEAR = 2
FAR = 2**61


class Network(NamedTuple):
    tail: Ints  # [arcs] node
    head: Ints  # [arcs] node
    price: np.ndarray  # [arcs] earned by each unit; 0 on an arc without a limit
    capacity: Ints  # [arcs] or UNLIMITED
    supply: Ints  # [nodes] sums to 0


class _Residual(NamedTuple):
    """Every arc in both directions, by the node that it leaves."""

    first: Ints  # [nodes + 1]
    to: Ints  # [2 arcs] node
    price: Ints  # [2 arcs]
    twin: Ints  # [2 arcs] the same arc in the other direction
    room: Ints  # [2 arcs] for more flow
    twin_room: Ints  # [2 arcs]


def best_flow(network: Network, guess: Floats) -> Ints:
    """[arcs] flow. Some balanced flow must exist.

    `guess` is [nodes] values, which rise along no arc without a limit. A poor one costs only time.
    """
    by_ends = np.lexsort((-network.price, network.head, network.tail))
    tail, head, price, capacity = (column[by_ends] for column in network[:4])
    nodes, per_mean = len(guess), np.count_nonzero(price) / (np.abs(price).sum() or 1)
    price, flow = price * per_mean, np.zeros(len(tail), np.int64)
    value = (guess * per_mean * PRICE_STEPS[0]).astype(np.int64)
    for coarser, steps in pairwise((PRICE_STEPS[0], *PRICE_STEPS)):
        whole, near = np.round(price * steps).astype(np.int64), NEAR * steps // coarser if steps > coarser else FAR
        value *= steps // coarser
        while True:
            gain = whole + value[head] - value[tail]
            before, flow = flow, np.where(gain == 0, flow, capacity * (gain > 0))
            inflow = np.bincount(head, flow, nodes) - np.bincount(tail, flow, nodes)
            if not (excess := network.supply + inflow.astype(np.int64)).any():
                break
            # With the arcs that just changed, these can carry the last balanced flow. The next pass checks the rest.
            tried = np.flatnonzero((np.abs(gain) <= near) | (capacity == UNLIMITED) | (flow != before))
            part = Network(tail[tried], head[tried], whole[tried], capacity[tried], excess)
            flow[tried], near = _balance_merged(part, flow[tried], value), min(4 * near, FAR)
    flow[by_ends] = flow.copy()
    return flow


def _balance_merged(network: Network, flow: Ints, value: Ints) -> Ints:
    """As `_balance`, with each run of arcs that are alike as one arc, which fills from its first."""
    tail, head, price, capacity, excess = network
    is_first = np.append(True, (np.diff(tail) != 0) | (np.diff(head) != 0) | (np.diff(price) != 0))
    first, run = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    joint_capacity = np.minimum(np.add.reduceat(capacity, first), UNLIMITED)
    merged = Network(tail[first], head[first], price[first], joint_capacity, excess)
    joint_flow, filled = _balance(merged, np.add.reduceat(flow, first), value), offsets_of(capacity)[:-1]
    return (joint_flow[run] - (filled - filled[first][run])).clip(0, capacity)


def _balance(network: Network, flow: Ints, value: Ints) -> Ints:
    """[arcs] flow once `network.supply` too has been sent on, along the paths that lose least. Updates `value`."""
    tail, head, price, capacity, excess = network
    start = np.concatenate([tail, head])
    by_start = np.argsort(start, kind="stable")
    place = np.empty_like(by_start)
    place[by_start] = np.arange(len(place))

    def both(forward: Ints, backward: Ints, dtype: type) -> Ints:
        return np.concatenate([forward, backward]).astype(dtype)[by_start]

    arcs = _Residual(
        offsets_of(np.bincount(start, minlength=len(value))),
        both(head, tail, np.uint32),
        both(price, -price, np.int64),
        both(place[len(tail) :], place[: len(tail)], np.uint32),
        both(capacity - flow, flow, np.int32),
        both(flow, capacity - flow, np.int32),
    )
    # Searching from the surpluses and from the shortages in turn takes far fewer searches.
    views = {1: arcs, -1: arcs._replace(room=arcs.twin_room, twin_room=arcs.room)}
    sign = 1
    while excess.any():
        if not _send(*views[sign], value, excess, sign, _search(*views[sign], value, excess, sign)):
            raise RuntimeError("The network has no balanced flow.")
        sign = -sign
    return arcs.twin_room[place[: len(tail)]]


@kernel
def _search(
    first: Ints, to: Ints, price: Ints, twin: Ints, room: Ints, twin_room: Ints, value: Ints, excess: Ints, sign: int
) -> Ints:
    """Dijkstra from every surplus to every shortage. Shifts the values so that the paths found lose nothing.

    With a `sign` of -1 all is reversed. Returns the nodes in the order reached, which among equals is breadth first.
    """
    loss, is_reached, order = np.full(len(value), FAR), np.zeros(len(value), np.bool_), np.empty(len(value), np.int64)
    reached, shortages = 0, 0
    for node in range(len(value)):
        shortages += sign * excess[node] < 0
        if sign * excess[node] > 0:
            loss[node], is_reached[node], order[reached] = 0, True, node
            reached += 1
    heap, done, level = [(FAR, np.int64(0))], 0, 0
    while shortages:
        if done == reached:
            while heap[0][0] < FAR and (done == reached or heap[0][0] == level):
                least, nearest = heappop(heap)
                if not is_reached[nearest]:
                    level, is_reached[nearest], order[reached] = least, True, nearest
                    reached += 1
            if done == reached:
                break
        node = order[done]
        done += 1
        shortages -= sign * excess[node] < 0
        own = value[node]
        for arc in range(np.uint64(first[node]), np.uint64(first[node + 1])):
            other = to[arc]
            through = level + sign * (own - price[arc] - value[other]) + 2 * FAR * (room[arc] == 0)
            if through < loss[other]:
                loss[other] = through
                if through > level:
                    heappush(heap, (through, np.int64(other)))
                else:
                    is_reached[other], order[reached] = True, other
                    reached += 1
    for node in range(len(value)):
        value[node] += sign * min(loss[node], level)
    return order[:done]


@kernel
def _send(
    first: Ints,
    to: Ints,
    price: Ints,
    twin: Ints,
    room: Ints,
    twin_room: Ints,
    value: Ints,
    excess: Ints,
    sign: int,
    order: Ints,
) -> int:
    """Fill each shortage, walking back to surpluses over arcs that lose nothing. Returns the amount sent."""
    nodes, sent = len(value), 0
    rank, cursor, path = np.full(nodes, nodes), first.copy(), np.empty(nodes, np.int64)
    for position in range(len(order)):
        rank[order[position]] = position
    for short in order:
        node, depth = short, 0
        while sign * excess[short] < 0:
            if sign * excess[node] > 0:
                amount = min(sign * excess[node], -sign * excess[short])
                for arc in path[:depth]:
                    amount = min(amount, twin_room[arc])
                for arc in path[:depth]:
                    room[arc] += amount
                    twin_room[arc] -= amount
                    room[twin[arc]], twin_room[twin[arc]] = twin_room[arc], room[arc]
                excess[node] -= sign * amount
                excess[short] += sign * amount
                node, depth, sent = short, 0, sent + amount
                continue
            arc = cursor[node]
            while arc < first[node + 1] and not (
                value[node] == price[arc] + value[to[arc]] and twin_room[arc] > 0 and rank[to[arc]] < rank[node]
            ):
                arc += 1
            cursor[node] = arc
            if arc < first[node + 1]:
                path[depth], node, depth = arc, np.int64(to[arc]), depth + 1
            elif depth:
                rank[node] = nodes  # a dead end
                node, depth = np.int64(to[twin[path[depth - 1]]]), depth - 1
            else:
                break
    return sent
