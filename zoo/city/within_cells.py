"""The length of a trip that begins and ends in one cell, of which the travel graph sees nothing."""

from typing import TYPE_CHECKING

import numpy as np

from zoo.arrays import Bools, Floats
from zoo.earth import straight_km

if TYPE_CHECKING:
    import pandas as pd

# Ends that lie closer are one place, such as an area's centre or the start of a round trip.
SAME_PLACE_KM = 0.05
# The mean distance between two places in a hexagon, in spacings.
ACROSS_CELL = 0.477
SHORT_SHARE = 0.25  # of the rides, whose speed is taken for that within a cell


def km_within_cells(trips: "pd.DataFrame", is_within: Bools, ride_min: Floats | None, spacing_km: float) -> Floats:
    """[trips] 0 where the cells differ. Otherwise the first that is known of: the km in a GPS log, the straight line,
    the duration at the speed of short rides, and the mean distance within a cell."""
    ends = (trips[f"{end}_{x}"].to_numpy(np.float64) for end in ("origin", "destination") for x in ("lat", "lon"))
    km = straight_km(*ends)
    km[km < SAME_PLACE_KM] = np.nan
    if ride_min is not None and (is_timed := np.isfinite(km + ride_min)).any():
        is_short = is_timed & (km <= np.quantile(km[is_timed], SHORT_SHARE))
        km = np.where(np.isnan(km), ride_min * np.median(km[is_short] / ride_min[is_short]), km)
    if "km" in trips:
        km = np.where(trips["km"] > 0, trips["km"], km)
    return (np.nan_to_num(km, nan=ACROSS_CELL * spacing_km) * is_within).astype(np.float32)
