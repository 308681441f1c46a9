"""What every map is drawn on: the land, the streets that the data shows, names, a scale, north and coordinates."""

from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from scipy import ndimage

from zoo.arrays import Bools, Floats, Ints
from zoo.city import JUNCTIONS, City, load_city
from zoo.earth import KM_PER_DEGREE
from zoo.evaluation.report.places import is_in_new_york, places_within

LAND, SHORE, BEYOND, INK = "#ffffff", "#b0b0b0", "#ededed", "#222222"
STRAY_SHARE = 0.01  # of the trip ends, on each side: they would shrink the rest
LAND_PIXELS, STREET_PIXELS = 400, 600  # along the longer side
GAP_IN_NODES = 3.0  # a narrower gap between covered places counts as land
# With fewer pixels for each square that holds any, the data's coordinates are zones' centres, and draw no streets.
SQUARE_KM, LEAST_PIXELS = 0.3, 3
SMALLEST_HOLE = 0.01  # of the map
MOST_NAMES = 10
LANDMARK_PEOPLE = 200_000  # ranks a landmark among the towns
MOST_PEOPLE_PER_KM2 = 3000  # of the map: a larger place covers too much of it to point at anything
NAME_POINTS = 7
ROADS_CREDIT = "Roads © OpenStreetMap contributors"
HALO = [withStroke(linewidth=1.8, foreground="white", alpha=0.9)]


class Basemap:
    """Maps `aspect` times as tall as wide, in km east and north of the nodes' middle."""

    def __init__(self, city: City, trip_ends: Ints, points: Floats | None, cell_km: float) -> None:
        """`trip_ends` is [nodes], `points` is [points, 2] lat and lon, and `cell_km` the drawn hexagons' width."""
        nodes = city.grid
        self.city, self.nodes, self._points = city, nodes, points
        # Where the data gives only zones' centres, the nodes lie further apart than the hexagons.
        to_next_km = nodes.tree.query(nodes.xy_km, k=[min(2, len(nodes))])[0]
        self.apart_km = max(cell_km, float(np.quantile(to_next_km, 0.9)))
        self._trip_ends = trip_ends if trip_ends.any() else np.ones_like(trip_ends)
        shares = STRAY_SHARE / 2, 1 - STRAY_SHARE / 2
        low, high = np.quantile(nodes.xy_km, shares, axis=0, weights=self._trip_ends, method="inverted_cdf")
        size = 1.06 * (high - low) + 2 * self.apart_km
        self.size = np.maximum(size, size[::-1] * [0.55, 0.7])  # room for the names beside a narrow city
        self.low, self.high = (low + high - self.size) / 2, (low + high + self.size) / 2
        self.aspect = float(self.size[1] / self.size[0])
        self._places = places_within(nodes, self.low, self.high)

    @property
    def town(self) -> str | None:
        """The largest on the map."""
        return self._places.name[self._places.people.argmax()] if self._places.people.any() else None

    @property
    def caption(self) -> str:
        land = "White is New York City's land" if is_in_new_york(self.nodes) else "White is the area that trips cover"
        streets = "" if self._positions is None else ", and the fine grey marks are positions from the data"
        return f"{land}{streets}."

    def shows(self, xy_km: Floats) -> Bools:
        return ((xy_km >= self.low) & (xy_km <= self.high)).all(axis=-1)

    def draw(self, axes: Axes, has_latitudes: bool = True) -> list[Text]:
        """Hexagons go at `zorder` 1, under the streets, and anything else at 3, under the names, which it returns."""
        (west, south), (east, north) = self.low, self.high
        axes.add_artist(PathPatch(self._land, facecolor=LAND, linewidth=0, zorder=0))
        axes.add_artist(PathPatch(self._land, fill=False, edgecolor=SHORE, linewidth=0.5, zorder=2))
        if self._roads is not None:
            axes.plot(*self._roads.T, color=INK, alpha=0.25, linewidth=0.25, zorder=2)
            if self.city.is_bundled:
                look: dict[str, Any] = {"size": NAME_POINTS - 2, "color": INK, "path_effects": HALO, "zorder": 5}
                axes.text(0.015, 0.005, ROADS_CREDIT, va="bottom", transform=axes.transAxes, **look)
        elif self._positions is not None:
            axes.imshow(self._positions, extent=(west, east, south, north), origin="lower", zorder=2)
        axes.set(xlim=(west, east), ylim=(south, north), aspect="equal", facecolor=BEYOND)
        axes.grid(False)
        axes.spines[:].set(visible=True, color=SHORE)
        self._draw_coordinates(axes, has_latitudes)
        self._draw_scale_and_north(axes)
        return self._draw_names(axes)

    def _draw_coordinates(self, axes: Axes, has_latitudes: bool) -> None:
        lat, lon = self.nodes.middle
        sides = (axes.xaxis, lon, np.cos(np.radians(lat)), "EW"), (axes.yaxis, lat, 1.0, "NS")
        for (axis, middle, stretch, letters), low, high in zip(sides, self.low, self.high, strict=True):
            km_per_degree = stretch * KM_PER_DEGREE
            degrees = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(*middle + np.array([low, high]) / km_per_degree)
            km = (np.asarray(degrees) - middle) * km_per_degree
            kept = abs(km - (low + high) / 2) < 0.42 * (high - low)
            wrapped = (np.asarray(degrees)[kept] + 180) % 360 - 180
            axis.set_ticks(km[kept], [f"{abs(x):.6g}°{letters[int(x < 0)]}" for x in wrapped.round(4)])
        axes.tick_params(labelsize=NAME_POINTS - 0.5, colors="#666666", length=2, pad=1.5, labelleft=has_latitudes)
        for label in axes.get_yticklabels():
            label.set(rotation=90, va="center")

    def _draw_scale_and_north(self, axes: Axes) -> None:
        most = self.size[0] / 4
        km = max(x for x in MaxNLocator(2, steps=[1, 2, 5, 10]).tick_values(0, most) if x <= most)
        x, y = self.low + [0.95, 0.025] * self.size
        axes.plot([x - km, x], [y, y], color=INK, linewidth=1.5, solid_capstyle="butt", zorder=5)
        words: dict[str, Any] = {"size": NAME_POINTS, "ha": "center", "textcoords": "offset points", "zorder": 5}
        axes.annotate(f"{km:g} km", (x - km / 2, y), (0, 3), path_effects=HALO, **words)
        arrow = {"arrowstyle": "-|>", "color": INK, "linewidth": 0.7, "shrinkA": 0}
        axes.annotate("N", self.low + [0.06, 0.985] * self.size, (0, -15), va="top", arrowprops=arrow, **words)

    def _draw_names(self, axes: Axes) -> list[Text]:
        """Large places with many trips first, each if it has room."""
        name, xy_km, people = self._places
        km_per_point = self.size[0] / (72 * axes.bbox.width / axes.figure.dpi)
        half_size = km_per_point * NAME_POINTS * np.array([[0.27 * len(x), 1.1] for x in name]).reshape(-1, 2)
        km = np.linalg.norm(xy_km[:, None] - self.nodes.xy_km, axis=2)  # [places, nodes]
        trips_near = (km < max(self.size.max() / 20, self.apart_km)) @ self._trip_ends
        xy_km = xy_km - np.outer(people == 0, [0, 1]) * half_size  # below a landmark, whose hexagon must show
        xy_km = xy_km.clip(self.low + half_size * [1.05, 2], self.high - half_size * [1.05, 2])
        weight = np.where(people > 0, people, LANDMARK_PEOPLE) * np.sqrt(trips_near)
        is_useful = (trips_near > 0) & (people < MOST_PEOPLE_PER_KM2 * self.size.prod())
        drawn: list[int] = []
        for place in sorted(np.flatnonzero(is_useful).tolist(), key=lambda x: -weight[x]):
            room = (half_size[drawn] + half_size[place]) * [1.1, 1.4]
            if (abs(xy_km[drawn] - xy_km[place]) > room).any(axis=1).all():
                drawn.append(place)
        look: dict[str, Any] = {"size": NAME_POINTS, "color": INK, "ha": "center", "va": "center", "zorder": 5}
        return [axes.text(xy_km[x, 0], xy_km[x, 1], name[x], path_effects=HALO, **look) for x in drawn[:MOST_NAMES]]

    @cached_property
    def _land(self) -> Path:
        """Round the TLC's taxi zones in New York, and elsewhere round the nodes."""
        if is_in_new_york(self.nodes):
            from zoo.trips.zones import zone_table

            centres, radius_km, gap_km = np.stack(self.nodes.project(*zone_table().cell_centre), axis=1), 0.15, 0.4
        else:
            centres, radius_km, gap_km = self.nodes.xy_km, 0.6 * self.apart_km, GAP_IN_NODES * self.apart_km
        reach_km = max(gap_km / 2, radius_km)
        margin_km = 2 * reach_km + 0.01 * self.size.max()
        pixel_km = (self.size.max() + 2 * margin_km) / LAND_PIXELS
        east, north = (
            np.arange(a - margin_km, b + margin_km, pixel_km) for a, b in zip(self.low, self.high, strict=True)
        )
        is_empty = np.histogram2d(centres[:, 1], centres[:, 0], (north, east))[0] == 0
        # Grown and then shrunk again, the land closes its gaps and keeps its size.
        is_grown = ndimage.distance_transform_edt(is_empty, pixel_km) <= reach_km
        is_land = ndimage.distance_transform_edt(is_grown, pixel_km) > reach_km - radius_km
        hole = ndimage.label(~is_land)[0]
        is_land |= np.bincount(hole.ravel())[hole] < SMALLEST_HOLE * hole.size
        smooth = ndimage.gaussian_filter(is_land.astype(float), 0.7 * radius_km / pixel_km)
        middles = (edges[:-1] + pixel_km / 2 for edges in (east, north))
        return Figure().add_subplot().contourf(*middles, smooth, [0.5, 2]).get_paths()[0]

    @cached_property
    def _roads(self) -> Floats | None:
        """[3 * edges, 2] the edges of a city of junctions, as one line that NaN breaks."""
        city = load_city(JUNCTIONS) if self.city.is_benchmark else self.city
        if not city.grid.marks_points:
            return None
        xy_km = np.stack(self.nodes.project(*city.grid.lat_lon.T), axis=1)
        tail, head = xy_km[city.travel.tail], xy_km[city.travel.head]
        return np.stack([tail, head, np.full_like(tail, np.nan)], axis=1).reshape(-1, 2)

    @cached_property
    def _positions(self) -> Ints | None:
        """[north, east, 4] an image that is darker where more of the data's positions lie."""
        if self._points is None or self._roads is not None:
            return None
        east, north = self.nodes.project(*self._points.astype(float).T)
        pixels = (STREET_PIXELS * self.size / self.size.max()).astype(int)
        counts = np.histogram2d(north, east, pixels[::-1], np.stack([self.low, self.high], axis=1)[::-1])[0]
        squares = np.unique(np.argwhere(counts) * self.size[0] / pixels[0] // SQUARE_KM @ [1, 1j])
        if np.count_nonzero(counts) <= LEAST_PIXELS * len(squares):
            return None
        image = np.full((*counts.shape, 4), 40, np.uint8)
        image[..., 3] = 130 * (np.log1p(counts) / np.log1p(np.quantile(counts[counts > 0], 0.9))).clip(0, 1) ** 1.5
        return image
