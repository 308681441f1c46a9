"""`replay.gif`: the busiest hour under two policies, side by side on the city's map."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from PIL import Image, ImageColor

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.city.days import busiest_stretch
from zoo.evaluation.report.activity import STATES, Activity, driven_moves
from zoo.evaluation.report.basemap import Basemap
from zoo.evaluation.report.canvas import STATE_COLOURS, Plot, clock, paper_style, short
from zoo.evaluation.report.tracks import vehicle_xy_km, with_a_vehicle_for_each_ride
from zoo.sim.protocol import Outcome
from zoo.storage import atomic

MINUTES, FRAMES, FRAME_MS = 60, 100, 100
MOST_DOTS, MOST_CROSSES = 800, 150  # on a map at once; more would hide each other and swell the file
LOST_SHOWN_MIN = 3.0
LOST = "#d7191c"
DPI, WIDEST, TALLEST = 110, 4.0, 5.4  # a map's inches


def write_replay(path: Path, outcomes: Mapping[str, Outcome], base: Basemap, end_min: float) -> Plot:
    """`outcomes` are of one episode, which has orders and ends at `end_min`."""
    orders = next(iter(outcomes.values())).orders
    busiest = orders.minute[busiest_stretch(orders, MINUTES).start]
    first = np.floor(max(min(busiest, end_min - MINUTES), orders.minute[0]))
    minutes = np.linspace(first, min(first + MINUTES, end_min), FRAMES, endpoint=False)
    fleets = [ReplayedFleet(name, outcome, base.city, minutes) for name, outcome in outcomes.items()]
    day = "a simulated day" if orders.is_simulated else orders.label
    dots_in = 1 + int(max(fleet.most_vehicles for fleet in fleets) // MOST_DOTS)
    crosses_in = 1 + max(fleet.most_lost for fleet in fleets) // MOST_CROSSES
    dots, crosses = ("all" if one_in == 1 else f"1 in {one_in}" for one_in in (dots_in, crosses_in))
    note = f"The maps show {dots} of the vehicles and {crosses} of the lost orders."
    with paper_style({"font.family": "DejaVu Sans"}):
        figure, all_axes = _layout(base.aspect, len(fleets), note)
        names = [name for axes in all_axes for name in base.draw(axes, has_latitudes=axes is all_axes[0])]
        panels = [Panel(fleet, axes, dots_in, crosses_in) for fleet, axes in zip(fleets, all_axes, strict=True)]
        frames = _frames(figure, panels, names, minutes, day)
    with atomic(path) as draft:
        frames[0].save(draft, save_all=True, append_images=frames[1:], duration=FRAME_MS, loop=0)
    caption = (
        f"The busiest stretch of {day}, from {clock(first)}, with the same orders on each map. {note} "
        "The bar shows what the whole fleet is doing, and the figures count the orders requested so far."
    )
    if next(iter(outcomes.values())).journal is None:
        caption += " This task follows no single vehicles, so only those with a rider appear."
    return Plot("replay", "Replay", caption, animation=path)


class ReplayedFleet:
    """One policy's episode, at the [frames] `minutes`."""

    def __init__(self, name: str, outcome: Outcome, city: City, minutes: Floats) -> None:
        self.name, self.city, self.minutes = name, city, minutes
        self.outcome = with_a_vehicle_for_each_ride(outcome) if outcome.journal is None else outcome
        assert self.outcome.journal is not None
        self.journal = self.outcome.journal
        self.activity = Activity.simulated(self.outcome, driven_moves(self.journal))
        self.status = self.activity.by_minute()[minutes.astype(np.int64)]  # [frames, states] vehicles
        self.most_vehicles = self.status.sum(axis=1).max()
        self._lost = np.flatnonzero(np.isnan(outcome.pickup_min))
        shown = outcome.orders.minute[self._lost].searchsorted([minutes - LOST_SHOWN_MIN, minutes])
        self.most_lost = int(np.diff(shown, axis=0).max())

    def dots(self, one_in: int) -> tuple[Ints, Floats]:
        """[frames, dots] each one's state, and [frames, dots, 2] its position."""
        starts, ends = self.journal.shift_start_min[::one_in], self.journal.shift_end_min[::one_in]
        vehicle = one_in * np.flatnonzero((starts <= self.minutes[-1]) & (ends + MINUTES >= self.minutes[0]))
        xy_km = vehicle_xy_km(self.city, self.outcome, vehicle, self.minutes[:, None]) + self._scatter(len(vehicle))
        return self.activity.state_at(vehicle, self.minutes[:, None]), xy_km

    def crosses(self, one_in: int) -> tuple[Floats, Floats]:
        """[crosses] the minute at which each lost order was requested, and [crosses, 2] where."""
        orders, lost = self.outcome.orders, self._lost[::one_in]
        return orders.minute[lost], self.city.grid.xy_km[orders.origin[lost]] + self._scatter(len(lost))

    def score_lines(self) -> list[str]:
        """[frames] over the orders requested until then."""
        orders, wait_min = self.outcome.orders, self.outcome.pickup_min - self.outcome.orders.minute
        is_served, count = np.isfinite(wait_min), orders.minute.searchsorted(self.minutes, "right")
        totals = (np.append(0, np.nancumsum(x))[count] for x in (is_served, is_served * orders.price, wait_min))
        return [
            f"fares {fares:,.0f}   lost {requested - served:,.0f}   wait {waited / max(served, 1):.1f} min"
            for requested, served, fares, waited in zip(count, *totals, strict=True)
        ]

    def _scatter(self, count: int) -> Floats:
        """[count, 2] km. Without it, all that is in one node would be one dot."""
        width_km = 0.0 if self.city.grid.marks_points else self.city.grid.spacing_km
        return width_km * np.random.default_rng(0).uniform(-0.5, 0.5, (count, 2))


class Panel:
    """The parts of one policy's map that change."""

    def __init__(self, fleet: ReplayedFleet, axes: Axes, dots_in: int, crosses_in: int) -> None:
        self._fleet, self._lines = fleet, fleet.score_lines()
        (self._state, self._xy_km), (self._lost_min, self._lost_xy_km) = fleet.dots(dots_in), fleet.crosses(crosses_in)
        size = float(np.clip(90 / np.sqrt(fleet.most_vehicles / dots_in + 1), 3, 6))
        self._dots = [axes.plot([], [], animated=True, **_dot(colour, size))[0] for colour in STATE_COLOURS]
        (self._crosses,) = axes.plot([], [], animated=True, **_cross(size + 1))
        self._bars = [
            axes.axvspan(0, 0, 1.01, 1.025, color=x, lw=0, clip_on=False, animated=True) for x in STATE_COLOURS
        ]
        self._west, self._east = axes.get_xlim()
        above = {"xy": (0, 1.025), "xycoords": "axes fraction", "textcoords": "offset points"}
        axes.annotate(short(fleet.name, 30), xytext=(0, 18), size=10.5, weight="bold", **above)  # type: ignore[arg-type]
        self._score = axes.annotate("", xytext=(0, 5), size=8.5, animated=True, **above)  # type: ignore[arg-type]

    def at(self, frame: int) -> list[Artist]:
        """In the order of drawing."""
        minute = self._fleet.minutes[frame]
        for state, dots in enumerate(self._dots):
            dots.set_data(self._xy_km[frame, self._state[frame] == state].T)
        recent = slice(*self._lost_min.searchsorted([minute - LOST_SHOWN_MIN, minute], "right"))
        self._crosses.set_data(self._lost_xy_km[recent].T)
        vehicles = self._fleet.status[frame]
        widths = (self._east - self._west) * vehicles / (vehicles.sum() or 1)
        for bar, end, width in zip(self._bars, self._west + np.cumsum(widths), widths, strict=True):
            bar.set(x=end - width, width=width)
        self._score.set_text(self._lines[frame])
        return [*reversed(self._dots), self._crosses, *self._bars, self._score]


def _layout(aspect: float, count: int, note: str) -> tuple[Figure, list[Axes]]:
    width = min(WIDEST, TALLEST / aspect)
    height, column = width * aspect, max(width + 0.25, 3.4)
    inches = np.array([max(count * column + 0.15, 6.6), height + 1.65] * 2)
    figure, left = Figure(figsize=tuple(inches[:2]), dpi=DPI), (inches[0] - count * column + column - width) / 2
    all_axes = [figure.add_axes(tuple([left + n * column, 0.68, width, height] / inches)) for n in range(count)]
    marks = [*(Line2D([], [], **_dot(colour, 7)) for colour in STATE_COLOURS), Line2D([], [], **_cross(6))]
    spacing = {"handletextpad": 0, "columnspacing": 1, "bbox_to_anchor": (0.5, 0.15 / inches[1])}
    figure.legend(marks, [*STATES, "Lost order"], loc="lower center", ncols=len(marks), **spacing)
    figure.text(0.5, 0.07 / inches[1], f"{note} The figures are totals so far.", ha="center", size=7.5, c="#555555")
    return figure, all_axes


def _frames(figure: Figure, panels: list[Panel], names: list[Text], minutes: Floats, day: str) -> list[Image.Image]:
    """What never changes is drawn once. One palette for all lets the file store only the pixels that changed."""
    canvas, frames = FigureCanvasAgg(figure), []
    time = figure.text(0.5, 1 - 0.25 / figure.get_figheight(), "", ha="center", size=11, animated=True)
    canvas.draw()
    still, palette = canvas.copy_from_bbox(figure.bbox), _palette()
    canvas.get_renderer().clear()
    for name in names:
        figure.draw_artist(name)
    on_top = Image.fromarray(np.array(canvas.buffer_rgba()))
    for frame, minute in enumerate(minutes):
        canvas.restore_region(still)
        time.set_text(f"{clock(minute)} on {day}")
        for artist in (time, *(artist for panel in panels for artist in panel.at(frame))):
            figure.draw_artist(artist)
        picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        picture.paste(on_top, mask=on_top)
        frames.append(picture.quantize(palette=palette, dither=Image.Dither.NONE))
    return frames


def _palette() -> Image.Image:
    """Greys for the map and the text, and the marks' own colours with a tint for their edges."""
    marks = np.array([ImageColor.getrgb(colour) for colour in (*STATE_COLOURS, LOST)])
    colours = np.vstack([np.outer(np.arange(0, 256, 17), [1, 1, 1]), marks, (marks + 255) // 2])
    palette = Image.new("P", (1, 1))
    palette.putpalette(colours.ravel().tolist())
    return palette


def _dot(colour: str, size: float) -> dict:
    return {"linestyle": "", "marker": "o", "markersize": size, "markeredgewidth": 0, "color": colour}


def _cross(size: float) -> dict:
    return {"linestyle": "", "marker": "x", "markersize": size, "markeredgewidth": 1, "color": LOST}
