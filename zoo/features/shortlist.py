"""Which of a step's pairs are worth a network's time: those that a good matching might use."""

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.sim.fleet.pairs import PairTable
from zoo.sim.jit import kernel

# Pairs are ranked by their reward less these prices on a usual ride's time, in usual rewards.
BUSY_PRICE, RIDERS_PRICE, PICKUP_PRICE, TEMPERATURE = 0.25, 0.12, 0.1, 0.13
BALANCING_ROUNDS = 4
MOST_PLENTIFUL = 0.4  # of the count, which each on the side with members to spare gets


def likely_pairs(pairs: PairTable, count: int, reward_unit: float, ride_min: float) -> PairTable:
    """`count` pairs for each order, or for each vehicle if those with a pair are fewer.

    The other side lists about as many in all. Ranked by merit alone, all the orders of a busy place would list the
    same few vehicles, and most would go unserved.
    """
    vehicles, orders = (np.count_nonzero(np.bincount(side)) for side in (pairs.vehicle, pairs.order))
    if len(pairs) <= count * min(vehicles, orders):
        return pairs
    minutes = BUSY_PRICE * pairs.busy_min + RIDERS_PRICE * pairs.added_min + PICKUP_PRICE * pairs.pickup_min
    merit = pairs.reward / reward_unit - minutes / ride_min
    weight = np.exp(np.clip(merit / TEMPERATURE, -80, 80))
    priority = priorities(pairs.vehicle, pairs.order, weight, *pairs.shape)
    fewer = int(np.ceil(count * min(orders / vehicles, vehicles / orders, MOST_PLENTIFUL)))
    return pairs.best(priority, count, fewer) if orders < vehicles else pairs.best(priority, fewer, count)


@kernel
def priorities(vehicle: Ints, order: Ints, weight: Floats, vehicles: int, orders: int) -> Floats:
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
