"""Which of a step's pairs are worth a network's time: those that a good matching might use."""

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.sim.fleet.pairs import PairTable
from zoo.sim.jit import kernel

ROUGH_PICKUP_PRICE, ROUGH_BUSY_PRICE = 0.03, 0.05  # on a minute; with the reward they rank the pairs
TEMPERATURE = 0.1  # as a share of a good pair's reward
BALANCING_ROUNDS = 4
MOST_PLENTIFUL = 0.4  # of the count, which each on the side with members to spare gets


def likely_pairs(pairs: PairTable, count: int, vehicles: int) -> PairTable:
    """`count` pairs for each order, or for each of the available `vehicles` if those are fewer.

    The other side lists about as many in all. Ranked by merit alone, all the orders of a busy place would list the
    same few vehicles, and most would go unserved.
    """
    if not len(pairs):
        return pairs
    merit = pairs.reward - ROUGH_PICKUP_PRICE * pairs.pickup_min - ROUGH_BUSY_PRICE * pairs.busy_min
    unit = TEMPERATURE * max(float(np.abs(merit).mean()), 1.0)
    weight = np.exp(np.clip(merit / unit, -80, 80))
    priority = _priorities(pairs.vehicle, pairs.order, weight, *pairs.shape)
    orders = pairs.shape[1]
    fewer = int(np.ceil(count * min(orders / vehicles, vehicles / orders, MOST_PLENTIFUL)))
    return pairs.best(priority, count, fewer) if orders < vehicles else pairs.best(priority, fewer, count)


@kernel
def _priorities(vehicle: Ints, order: Ints, weight: Floats, vehicles: int, orders: int) -> Floats:
    """[pairs] each one's chance in a soft matching (Sinkhorn's balancing), over a fixed number between 0 and 1.

    The highest are then a sample in proportion to those chances, which spreads equal vehicles over the orders.
    """
    of_vehicle, of_order = np.ones(vehicles), np.ones(orders)
    for _ in range(BALANCING_ROUNDS):
        total = np.ones(orders)  # the 1 is the weight of staying unmatched
        for pair in range(len(weight)):
            total[np.uint32(order[pair])] += weight[pair] * of_vehicle[np.uint32(vehicle[pair])]
        of_order, total = 1 / total, np.ones(vehicles)
        for pair in range(len(weight)):
            total[np.uint32(vehicle[pair])] += weight[pair] * of_order[np.uint32(order[pair])]
        of_vehicle = 1 / total
    priority = np.empty(len(weight))
    for pair in range(len(weight)):
        v, o = np.uint32(vehicle[pair]), np.uint32(order[pair])
        spread = 0.7548776662 * v + (0.5698402910 + 0.6180339887 * v) * o  # irrational steps fill 0 to 1 evenly
        priority[pair] = weight[pair] * of_vehicle[v] * of_order[o] / (spread - np.floor(spread) + 0.01)
    return priority
