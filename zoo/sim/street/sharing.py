"""Who rode with whom, from the times of a finished episode."""

import numpy as np

from zoo.arrays import Bools, Floats, Ints

SPAN_MIN = 2.0**14  # keeps the times of two vehicles apart
OVERLAP_MIN = 1e-6  # a shorter one is rounding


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
