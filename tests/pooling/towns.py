"""Small cities and days whose answers can be worked out by hand or by brute force."""

import h3.api.basic_int as h3
import numpy as np

from zoo.city import City, Day
from zoo.city.demand import SLOTS, Demand
from zoo.city.grid import Grid
from zoo.city.tariff import Tariff
from zoo.city.travel import Travel


def town(tail, head, minutes, km, boarding_min=1.0, factor=1.0, origin_rate=None):
    nodes = max(tail) + 1
    cells = np.array(sorted(h3.grid_disk(h3.latlng_to_cell(48.2, 16.4, 9), 4))[:nodes])
    travel = Travel(*map(np.array, (tail, head, minutes, km)), np.broadcast_to(factor, 24), boarding_min)
    rate = np.ones((SLOTS, nodes)) if origin_rate is None else origin_rate
    demand = Demand(rate, np.zeros(nodes, int), np.ones((24, 1, 1)), np.ones((24, nodes)))
    return City("town", Grid(cells), travel, Tariff(), demand)


def street(nodes=12, edge_min=2.0, **options):
    """Nodes in a row, 1 km apart."""
    left, right, edges = list(range(nodes - 1)), list(range(1, nodes)), 2 * (nodes - 1)
    return town(left + right, right + left, [edge_min] * edges, [1.0] * edges, **options)


def maze(rng, nodes=14):
    """A one-way ring with shortcuts. Times are multiples of a power of two, so that sums and ties are exact."""
    edges = {(node, (node + 1) % nodes) for node in range(nodes)}
    edges |= {(a, b) for a, b in rng.integers(nodes, size=(2 * nodes, 2)).tolist() if a != b}
    tail, head = zip(*sorted(edges), strict=True)
    minutes, km = rng.integers(2, 32, len(tail)) / 8, rng.uniform(0.2, 2, len(tail))
    return town(tail, head, minutes, km, boarding_min=0.75, factor=1 + np.arange(24) % 3 / 4)


def day_of(minute, origin, destination, passengers=None):
    ids = np.arange(len(minute))
    passengers = np.ones(len(ids), int) if passengers is None else np.array(passengers)
    ends = np.array(origin, int), np.array(destination, int)
    return Day(np.datetime64("2024-05-06"), False, ids, np.array(minute, float), *ends, 10.0 + ids, passengers)


def random_day(rng, city, orders, start, end):
    ends = rng.integers(len(city.grid), size=(2, orders))
    return day_of(np.sort(rng.integers(4 * start, 4 * end, orders)) / 4, *ends, rng.integers(1, 4, orders))
