"""What a hailing policy sees."""

from dataclasses import dataclass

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
