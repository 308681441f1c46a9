"""What a real fleet did, on a city's nodes and in minutes since midnight."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from zoo.arrays import Floats, Ints

UNSERVED = -1


@dataclass(frozen=True, eq=False)
class Fleet:
    """The schedule of a city that was fitted to a GPS log."""

    on_shift: Floats  # [minutes of the day] vehicles, on an average day


@dataclass(frozen=True, eq=False)
class Drivers:
    """One day of a GPS log. Vehicles are numbered anew each day."""

    on_shift: Floats  # [minutes up to the day's end] vehicles; NaN where the day or the log does not reach
    vehicle: Ints  # [orders] that served each of the day's orders, or UNSERVED
    pickup_min: Floats  # [orders]
    dropoff_min: Floats  # [orders]
    vacant_vehicle: Ints  # [vacant fixes]
    vacant_min: Floats  # [vacant fixes]
    vacant_node: Ints  # [vacant fixes]


@dataclass(frozen=True, eq=False)
class Shifts:
    """One day of a logged fleet, from a GPS log or from trips with vehicle ids. Shifts are cut at the day's ends."""

    vehicle_ids: NDArray[Any]  # [vehicles] the log's own
    vehicle: Ints  # [shifts] position in `vehicle_ids`
    start_min: Floats  # [shifts]
    end_min: Floats  # [shifts]
    node: Ints  # [shifts] where the log first shows the vehicle
    served_by: Ints  # [orders] position in `vehicle_ids`, or UNSERVED
    pickup_min: Floats  # [orders]
    dropoff_min: Floats  # [orders]
    empty_km: float  # NaN without a GPS log, like the next
    loaded_km: float
