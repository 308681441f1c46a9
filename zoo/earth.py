"""Distances on the Earth, taken as a sphere."""

import numpy as np
from numpy.typing import ArrayLike

KM_PER_DEGREE = 111.195


def degrees_east(lon: ArrayLike, of: ArrayLike) -> np.ndarray:
    """How far `lon` lies east of `of`, the short way round, which may cross the 180th meridian."""
    east = np.asarray(np.subtract(lon, of), dtype=np.float64)
    east[east > 180] -= 360
    east[east < -180] += 360
    return east


def straight_km(lat: ArrayLike, lon: ArrayLike, other_lat: ArrayLike, other_lon: ArrayLike) -> np.ndarray:
    """The straight line between places, on a map that is true at the first: good within a city, rough beyond."""
    east = degrees_east(other_lon, lon) * np.cos(np.radians(lat))
    return KM_PER_DEGREE * np.hypot(np.subtract(other_lat, lat), east)
