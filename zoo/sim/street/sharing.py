"""How long shared stretches take, and who rode with whom in a finished episode."""

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.city import City, Day

SPAN_MIN = 2.0**14  # keeps the times of two vehicles apart
OVERLAP_MIN = 1e-6  # a shorter one is rounding


def recorded_pace(city: City, orders: Day) -> float:
    """These orders' recorded driving time over their fitted one, in which an order with no record counts alike.

    Fitted times are medians and so quicker than the average ride. Without this, sharing would seem to save that time.
    """
    if orders.ride_min is None:
        return 1.0
    travel, factor = city.travel, city.travel.hour_factor[orders.hour]
    fitted_min = factor * travel.drive_min[orders.origin, orders.destination]
    delay_min = np.maximum(orders.ride_min - factor * travel.boarding_min, 0) - fitted_min
    # A ride within one node is driven nowhere, so it says nothing of the pace.
    return float(1 + np.nansum(delay_min[fitted_min > 0]) / fitted_min.sum()) if fitted_min.any() else 1.0


def overlaps(vehicle: Ints, pickup_min: Floats, dropoff_min: Floats) -> tuple[Floats, Bools]:
    """[orders] each ride's minutes with an earlier rider still aboard, and whether it was shared with anyone."""
    served = np.flatnonzero(vehicle >= 0)
    served = served[np.lexsort((pickup_min[served], vehicle[served]))]
    start, end = (times[served] + SPAN_MIN * vehicle[served] for times in (pickup_min, dropoff_min))
    earlier_end = np.maximum.accumulate(np.append(-np.inf, end))[:-1]
    joined_min, is_shared = np.zeros(len(vehicle)), np.zeros(len(vehicle), np.bool_)
    joined_min[served] = np.maximum(np.minimum(earlier_end, end) - start, 0)
    is_shared[served] = (joined_min[served] > OVERLAP_MIN) | (np.append(start, np.inf)[1:] < end - OVERLAP_MIN)
    return joined_min, is_shared
