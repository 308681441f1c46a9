"""The H3 cells that a city uses, and the way from coordinates to them."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import h3.api.basic_int as h3
import numpy as np

from zoo.arrays import Floats, Ints
from zoo.earth import KM_PER_DEGREE, degrees_east

if TYPE_CHECKING:
    from scipy.spatial import KDTree

OUTSIDE = -1
FINEST_RESOLUTION = 9  # that a city is fitted at, unless a finer one is asked for
# A point belongs to the city up to this many cell spacings from the nearest centre.
REACH = 1.5
FAR_KM = 1e6
PIXELS_PER_SPACING = 24
MAX_PIXELS = 2**28
# Cells finer than this do not tile a city: each marks a point, such as a junction.
FINEST_HEXAGONS = 11
POINTS_RESOLUTION = 9  # the hexagons that stand in for points, on maps and in saying how far a city reaches


def cells_at(lat: Floats, lon: Floats, resolution: int) -> Ints:
    """[points] H3 index of each point."""
    return np.array([h3.latlng_to_cell(*point, resolution) for point in zip(lat.tolist(), lon.tolist(), strict=True)])


def parents_of(cells: Ints, resolution: int) -> Ints:
    return np.array([h3.cell_to_parent(cell, resolution) for cell in cells.tolist()])


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells of one resolution. Everything else names a cell by its position in `cells`."""

    cells: Ints  # [cells] H3 indices, ascending

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def resolution(self) -> int:
        return h3.get_resolution(int(self.cells[0]))

    @property
    def marks_points(self) -> bool:
        return self.resolution > FINEST_HEXAGONS

    @cached_property
    def spacing_km(self) -> float:
        """Distance between the centres of neighbouring `hexagons`."""
        return h3.average_hexagon_edge_length(self.hexagons[0].resolution, "km") * 3**0.5

    @cached_property
    def hexagons(self) -> tuple["Grid", Ints]:
        """The finest grid that tiles the city, and [cells] each cell's position in it."""
        return self.coarsen(POINTS_RESOLUTION) if self.marks_points else (self, np.arange(len(self)))

    @cached_property
    def lat_lon(self) -> Floats:  # [cells, 2]
        return np.array([h3.cell_to_latlng(cell) for cell in self.cells.tolist()])

    @cached_property
    def xy_km(self) -> Floats:  # [cells, 2] east and north of the middle
        return np.stack(self.project(self.lat_lon[:, 0], self.lat_lon[:, 1]), axis=1)

    @cached_property
    def unit_xy(self) -> Floats:
        """[cells, 2] float32 positions with mean 0 and spread about 1, fit to feed a network."""
        return (self.xy_km / max(self.xy_km.std(), self.spacing_km)).astype(np.float32)

    def project(self, lat: Floats, lon: Floats) -> tuple[Floats, Floats]:
        middle_lat, middle_lon = self.middle
        east = degrees_east(lon, middle_lon) if abs(middle_lon) > 170 else lon - middle_lon  # the second is quicker
        return east * self.km_per_degree_east, (lat - middle_lat) * KM_PER_DEGREE

    def coarsen(self, resolution: int) -> tuple["Grid", Ints]:
        """The grid of parent cells, and [cells] each cell's position in it."""
        parents, position = np.unique(parents_of(self.cells, resolution), return_inverse=True)
        return Grid(parents), position

    def locate(self, lat: Floats, lon: Floats) -> Ints:
        """[points] the nearest cell, or `OUTSIDE`. Answers are remembered per pixel, a 24th of a cell wide."""
        if self.marks_points:
            return self._nearest_points(lat, lon)
        corner, pixel_km, memory = self.raster
        places = self.project(lat, lon)
        for km, first, size in zip(places, corner, memory.shape, strict=True):
            km -= first
            km /= pixel_km
            # The raster's rim lies out of reach, so far and NaN points can be clamped onto it.
            np.fmin(np.fmax(km, 0.0, out=km), size - 1.0, out=km)
        pixel, remembered = places[0].astype(np.int64), memory.reshape(-1)
        pixel *= memory.shape[1]
        pixel += places[1].astype(np.int64)
        found = remembered.take(pixel)
        if np.count_nonzero(found) < found.size:
            new = np.unique(pixel[found == 0])
            middles = corner + (np.stack(np.divmod(new, memory.shape[1]), axis=1) + 0.5) * pixel_km
            km, nearest = self.tree.query(middles, distance_upper_bound=REACH * self.spacing_km)
            remembered[new] = np.where(np.isfinite(km), nearest, OUTSIDE) + 2
            found = remembered[pixel]
        return np.subtract(found, 2, dtype=np.int32)

    def _nearest_points(self, lat: Floats, lon: Floats) -> Ints:
        """Points may lie closer together than a pixel is wide, so each distinct place is looked up exactly."""
        import pandas as pd

        xy_km = np.nan_to_num(np.stack(self.project(lat, lon), axis=1), nan=FAR_KM, posinf=FAR_KM, neginf=FAR_KM)
        place, distinct = pd.factorize(xy_km.astype(np.float64).view(np.complex128).ravel())
        km, nearest = self.tree.query(np.c_[distinct.real, distinct.imag], distance_upper_bound=REACH * self.spacing_km)
        return np.where(np.isfinite(km), nearest, OUTSIDE).astype(np.int32)[place]

    @cached_property
    def middle(self) -> tuple[float, float]:
        """Its latitude and longitude."""
        lat, lon = self.lat_lon.mean(axis=0)
        if np.ptp(self.lat_lon[:, 1]) > 180:  # across the 180th meridian
            lon = float(degrees_east((self.lat_lon[:, 1] % 360).mean(), 0))
        return lat, lon

    @cached_property
    def km_per_degree_east(self) -> float:
        return KM_PER_DEGREE * np.cos(np.radians(self.middle[0]))

    @cached_property
    def tree(self) -> "KDTree":
        from scipy.spatial import KDTree

        return KDTree(self.xy_km)

    @cached_property
    def raster(self) -> tuple[Floats, float, Ints]:
        """South-west corner, pixel size, and per pixel its cell + 2 (0: not looked up, which costs no memory)."""
        margin = (REACH + 1) * self.spacing_km
        corner = self.xy_km.min(axis=0) - margin
        extent = self.xy_km.max(axis=0) + margin - corner
        pixel_km = max(self.spacing_km / PIXELS_PER_SPACING, float(np.sqrt(extent.prod() / MAX_PIXELS)))
        return corner, pixel_km, np.zeros(np.ceil(extent / pixel_km).astype(int), dtype=np.int16)
