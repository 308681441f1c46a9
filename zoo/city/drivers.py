"""What a real fleet did, on a city's nodes and in minutes since midnight."""

from dataclasses import dataclass

from zoo.arrays import Floats, Ints

UNSERVED = -1


@dataclass(frozen=True, eq=False)
class Fleet:
    """The schedule of a city that was fitted to a GPS log."""

    on_shift: Floats  # [minutes of the day] vehicles, on an average day


@dataclass(frozen=True, eq=False)
class Drivers:
    """One day of a GPS log. Vehicles are numbered anew each day."""

    on_shift: Floats  # [minutes of the day] vehicles; NaN before the log begins and after it ends
    vehicle: Ints  # [orders] that served each of the day's orders, or UNSERVED
    pickup_min: Floats  # [orders]
    dropoff_min: Floats  # [orders]
    vacant_vehicle: Ints  # [vacant fixes]
    vacant_min: Floats  # [vacant fixes]
    vacant_node: Ints  # [vacant fixes]
