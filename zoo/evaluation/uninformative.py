"""Noticing a comparison that cannot tell policies apart, from the outcomes of any task."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from zoo.data.dataset import FEW_ORDERS
from zoo.sim.protocol import Outcome

HARDLY_ANY = 0.01  # of the orders


class OrdersPlayed:
    """A listener that counts the orders that each policy was given, and those that it served."""

    def __init__(self) -> None:
        self.given: Counter[str] = Counter()
        self.served: Counter[str] = Counter()

    def __call__(self, name: str, episode: int, outcome: Outcome) -> None:
        self.given[name] += len(outcome.orders)
        self.served[name] += int(np.count_nonzero(np.isfinite(outcome.assigned_min)))

    def warnings(self, seeds: Sequence[int], bound: str | None) -> list[str]:
        """More seeds replay the same days, so they add no orders. `bound` names a result that is no policy's."""
        orders = round(max(self.given.values(), default=0) / len(seeds))
        shares = [self.served[name] / given for name, given in self.given.items() if given and name != bound]
        warnings = []
        if orders < FEW_ORDERS:
            warnings.append(
                f"The episodes play only {orders} orders, under {FEW_ORDERS}, so this comparison says nothing about "
                "which policy is better. Give more trips or days with data.path, or play more hours of each day."
            )
        if shares and max(shares) <= HARDLY_ANY:
            warnings.append(
                f"No policy serves more than {max(shares):.1%} of the orders, so this comparison says nothing. Raise "
                "scenario.vehicles, and check that the city and the hours played fit the trips."
            )
        if shares and min(shares) >= 1 - HARDLY_ANY:
            warnings.append(
                f"Every policy serves at least {min(shares):.1%} of the orders, so this comparison says nothing about "
                "which orders to serve. Lower scenario.vehicles until some are lost."
            )
        return warnings
