"""Maximum-weight matching on a list of weighted pairs, where any row or column may stay unmatched."""

import numpy as np

from zoo.arrays import Bools, Floats, Ints, offsets_of
from zoo.errors import ZooError
from zoo.sim.jit import kernel

NONE = -1
# Weights rank the columns if they differ this many times as much between columns as within any one.
RANKED = 30


def match(row: Ints, column: Ints, weight: Floats, shape: tuple[int, int], any_ties: bool = False) -> Ints:
    """[matches] ascending positions of the pairs of the highest total weight that share no row or column.

    The result is exact. A weight <= 0 is never taken; NaN and +inf are refused. With `any_ties` it searches in the
    order that is quickest, above all for weights that mostly rank the columns, and so may pick another of equal totals.
    """
    weight = np.array(weight, dtype=np.float64)
    if not len(row) == len(column) == len(weight):
        raise ZooError(f"Cannot match {len(row)} rows and {len(column)} columns by {len(weight)} scores.")
    if not weight.max(initial=0) < np.inf:
        raise ZooError("A matching score is NaN or +inf. To decline a pair, score it 0 or less.")
    row, column = _indices(row, shape[0]), _indices(column, shape[1])
    row_size, column_size = np.zeros(shape[0], np.int64), np.zeros(shape[1], np.int64)
    _count_positive(row, column, weight, row_size, column_size)
    best = _best_if_ranked(column, weight, shape[1]) if any_ties else weight[:0]
    # Paths are short when they start from the scarcer side, or from the side that the weights rank.
    if len(best) or np.count_nonzero(row_size) > np.count_nonzero(column_size):
        row, column, row_size, column_size = column, row, column_size, row_size
    if any_ties:
        # From the best row down, one that finds no room prices the later ones out. Else those with least choice lead.
        in_turn, turn = np.argsort(-best if len(best) else row_size, kind="stable"), np.empty(len(row_size), np.int32)
        turn[in_turn] = np.arange(len(turn))
        row, row_size = turn.take(row), row_size[in_turn]
    start = offsets_of(row_size)
    pair_of, head, gain = _edges_by_row(start, row, column, weight)
    edge_of, owner = np.full(len(row_size), NONE, np.int64), np.full(len(column_size), NONE, np.int64)
    _augment_all(start, head, gain, edge_of, owner, np.zeros(len(owner)), np.full(len(owner), np.inf))
    return np.sort(pair_of[edge_of[edge_of != NONE]])


def best_in_groups(group: Ints, groups: int, merit: Floats, count: int) -> Bools:
    """[items] whether each is among the `count` of the highest merit in its group."""
    if len(group) != len(merit):
        raise ZooError(f"Cannot rank {len(group)} pairs by {len(merit)} values.")
    if count <= 0:
        return np.zeros(len(group), dtype=np.bool_)
    return _keep_best(_indices(group, groups), groups, np.array(merit, dtype=np.float64), min(count, len(group)))


def _indices(values: Ints, count: int) -> Ints:
    """A copy of the one type that the kernels are compiled for. They check no bounds."""
    if len(values) and not 0 <= values.min() <= values.max() < count:
        raise ZooError(f"An index of a pair lies outside 0 to {count - 1}.")
    return np.array(values, dtype=np.int32)


@kernel
def _count_positive(row: Ints, column: Ints, weight: Floats, row_size: Ints, column_size: Ints) -> None:
    for pair in range(len(weight)):
        if weight[pair] > 0:
            row_size[row[pair]] += 1
            column_size[column[pair]] += 1


@kernel
def _best_if_ranked(column: Ints, weight: Floats, columns: int) -> Floats:
    """[columns] the highest weight of each, if the positive weights rank the columns; else an empty array."""
    best, worst = np.zeros(columns), np.full(columns, np.inf)
    for pair in range(len(weight)):
        if weight[pair] > 0:
            c = np.uint32(column[pair])
            best[c], worst[c] = max(best[c], weight[pair]), min(worst[c], weight[pair])
    is_ranked = columns > 0 and best.max() - worst.min() > RANKED * (best - worst).max() > 0
    return best if is_ranked else best[:0]


@kernel
def _edges_by_row(start: Ints, row: Ints, column: Ints, weight: Floats) -> tuple[Ints, Ints, Floats]:
    """[edges] position, column and weight of the positive pairs, with row r's from `start[r]`."""
    cursor, edges = start.copy(), start[-1]
    pair_of, head, gain = np.empty(edges, np.int64), np.empty(edges, np.int32), np.empty(edges, np.float64)
    for pair in range(len(weight)):
        if weight[pair] > 0:
            edge = cursor[row[pair]]
            pair_of[edge], head[edge], gain[edge] = pair, column[pair], weight[pair]
            cursor[row[pair]] += 1
    return pair_of, head, gain


@kernel
def _augment_all(
    start: Ints, head: Ints, gain: Floats, edge_of: Ints, owner: Ints, price: Floats, loss: Floats
) -> None:
    """Fill [rows] `edge_of` and [columns] `owner`: the Hungarian method by shortest augmenting paths.

    Columns carry prices, and every row holds its most profitable edge. Dijkstra's search from a new row ends at the
    cheapest way out: a free column, or a row that gives up its profit and stays unmatched.
    """
    rows, columns = len(edge_of), len(owner)
    via_edge, via_row = np.empty(columns, np.int64), np.empty(columns, np.int64)
    seen, seen_loss = np.empty(columns, np.int64), np.empty(columns, np.float64)
    for first in range(rows):
        # Losses count from leaving `first` unmatched. `seen[:settled]` are final, `seen[settled:count]` wait.
        least, last_row, last_edge, settled, count = 0.0, first, NONE, 0, 0
        row, base = first, 0.0
        while True:
            for edge in range(start[row], start[row + 1]):
                column = head[edge]
                through = base - gain[edge] + price[column]
                if through < min(least, loss[column]):
                    if owner[column] == NONE:
                        least, last_row, last_edge = through, row, edge
                        continue
                    if loss[column] == np.inf:
                        seen[count] = column
                        count += 1
                    loss[column], via_edge[column], via_row[column] = through, edge, row
            closest, nearest = NONE, least
            for i in range(settled, count):
                if loss[seen[i]] < nearest:
                    closest, nearest = i, loss[seen[i]]
            if closest == NONE:
                break
            column = seen[closest]
            seen[closest], seen[settled], seen_loss[settled] = seen[settled], column, nearest
            loss[column] = -np.inf  # rounding must not reopen it
            settled += 1
            row = owner[column]
            base = nearest + gain[edge_of[row]] - price[column]
            if base < least:
                least, last_row, last_edge = base, row, NONE
        for i in range(settled):
            price[seen[i]] += least - seen_loss[i]
        for i in range(count):
            loss[seen[i]] = np.inf
        row, edge = last_row, last_edge
        while True:
            released, edge_of[row] = edge_of[row], edge
            if edge != NONE:
                owner[head[edge]] = row
            if row == first:
                break
            row, edge = via_row[head[released]], via_edge[head[released]]


@kernel
def _keep_best(group: Ints, groups: int, merit: Floats, count: int) -> Bools:
    """Find the `count` highest merits of each group that has more items, then keep the items that reach them."""
    size = np.zeros(groups, np.int64)
    for g in group:
        size[g] += 1
    is_crowded = size > count
    row_of = np.cumsum(is_crowded) - 1
    top = np.full((is_crowded.sum(), count), -np.inf)  # lowest first
    for item in range(len(group)):
        g, value = np.uint32(group[item]), merit[item]
        if is_crowded[g] and value > top[row_of[g], 0]:
            # An insertion without branches, which the processor would guess wrongly.
            row = np.uint32(row_of[g])
            for place in range(count - 1):
                top[row, place] = min(top[row, place + 1], max(top[row, place], value))
            top[row, count - 1] = max(top[row, count - 1], value)
    least, ties_left = np.full(groups, -np.inf), size
    for g in np.flatnonzero(is_crowded):
        least[g], ties_left[g] = top[row_of[g], 0], 0
        for value in top[row_of[g]]:
            ties_left[g] += value == least[g]
    kept = np.empty(len(group), np.bool_)
    for item in range(len(group)):
        g = np.uint32(group[item])
        kept[item] = merit[item] > least[g]
        if merit[item] == least[g] and ties_left[g] > 0:  # the earlier of equals wins
            kept[item] = True
            ties_left[g] -= 1
    return kept
