"""What a hailing policy sees."""

from dataclasses import dataclass

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city.grid import Grid

LOOKAHEAD = 6


@dataclass(frozen=True, eq=False)
class HailingObservation:
    cells: Grid
    period: int  # since midnight
    idle: Ints  # [cells] vehicles
    arriving: Ints  # [LOOKAHEAD, cells] busy vehicles that become idle there 1, 2, ... periods from now
    origin: Ints  # [orders] cell
    destination: Ints  # [orders] cell
    minutes: Floats  # [orders] direct time
    periods: Ints  # [orders] until the vehicle is idle again
    price: Floats  # [orders]
    waited_min: Floats  # [orders] from the request to this period's end
    batches: float = 1.0  # decisions in a period; more on the street, and in `dispatch` with a `window_min`

    def period_counts(self) -> tuple[Floats, Floats]:
        """[cells] idle vehicles and orders, as a whole period of such batches would show them.

        Orders, and the vehicles that they use up, come anew with each batch. Spare vehicles stay the same.
        """
        orders = np.bincount(self.origin, minlength=len(self.idle))
        return self.idle + (self.batches - 1) * np.minimum(self.idle, orders), self.batches * orders
