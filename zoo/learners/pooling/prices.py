"""Dual prices of a best matching: what taking an order costs the rest of the fleet."""

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.sim.jit import kernel


def order_prices(
    vehicle: Ints, order: Ints, score: Floats, best: Ints, shape: tuple[int, int], height: float = 0.5
) -> Floats:
    """[orders] prices at which every vehicle likes its part in the matching `best` most; 0 for unmatched orders.

    At the lowest such prices, a pair's score less its price is what the fleet would lose without that vehicle. At the
    highest, it is what the fleet would gain from a copy of it. `height` runs from the first, 0, to the second, 1.
    """
    vehicles, orders = shape
    score = score.astype(np.float64)
    lowest = _lowest_prices(vehicle, order, score, best, vehicles, orders)
    if not height:
        return lowest.astype(np.float32)
    highest = np.zeros(orders)
    highest[order[best]] = score[best] - _lowest_prices(order, vehicle, score, best, orders, vehicles)[vehicle[best]]
    return ((1 - height) * lowest + height * highest).astype(np.float32)


@kernel
def _lowest_prices(buyer: Ints, good: Ints, worth: Floats, best: Ints, buyers: int, goods: int) -> Floats:
    """Raise each price until no other buyer would rather have that good: Bellman-Ford on the matching's slack."""
    price, surplus, owner = np.zeros(goods), np.zeros(buyers), np.full(goods, -1)
    for pair in best:
        surplus[buyer[pair]], owner[good[pair]] = worth[pair], pair
    for _ in range(len(best)):
        is_settled = True
        for pair in range(len(worth)):
            bid, held = worth[pair] - surplus[buyer[pair]], owner[good[pair]]
            if held >= 0 and bid > price[good[pair]] + 1e-6:
                price[good[pair]], surplus[buyer[held]] = bid, worth[held] - bid
                is_settled = False
        if is_settled:
            break
    return price
