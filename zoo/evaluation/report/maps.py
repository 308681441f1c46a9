"""Hexagon maps of demand, lost orders and what places are worth to a policy."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import h3.api.basic_int as h3
import numpy as np
from matplotlib import colormaps
from matplotlib.collections import PathCollection
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.ticker import FixedLocator, Formatter, FuncFormatter, Locator, MaxNLocator

from zoo.arrays import Floats
from zoo.city import City
from zoo.city.grid import Grid, parents_of
from zoo.evaluation.report.canvas import WIDTH, Plot, clock, percent, short
from zoo.evaluation.report.tally import Tally
from zoo.evaluation.report.values import LEAST_PER_CELL, ValueMap, ValueReader, filled_grid
from zoo.evaluation.results import Results
from zoo.sim.tasks import TaskView

MOST_MAPS = 3
TALLEST = 3.6  # inches
NO_DATA = "#dcdcdc"
SHADES = 50


@dataclass(frozen=True)
class Layer:
    title: str
    grid: Grid
    values: Floats  # [cells] NaN is grey
    colours: str
    scale: Normalize
    legend: str
    tick_text: Callable[[float, int | None], str] = lambda value, _: Formatter.fix_minus(f"{value + 0.0:,.10g}")


def demand_and_losses(tallies: Mapping[str, Tally], city: City, task: TaskView, results: Results) -> Plot | None:
    """Losses are drawn for the first policy and the baseline."""
    lead, seeds = next(iter(tallies)), len(results.seeds)
    requested = tallies[lead].by_origin.sum(axis=1) / seeds  # seeds replay the same orders
    if not requested.any():
        return None
    grid, position = filled_grid(task.grid, np.bincount(task.cell_of, requested))
    cell_of = position[task.cell_of]
    orders = np.bincount(cell_of, requested)
    daily = np.where(orders > 0, orders, np.nan) / len(results.days)
    layers = [Layer("Demand", grid, daily, "YlGnBu", PowerNorm(0.5, 0, np.nanmax(daily)), f"Orders {task.span_name}")]
    least = LEAST_PER_CELL if orders.max() >= LEAST_PER_CELL else 1e-9
    enough = np.where(orders >= least, orders, np.nan)
    too_few = f" or, for the losses, fewer than {least} in all" if least > 1 else ""
    lost = {x: np.bincount(cell_of, tallies[x].by_origin[:, 1]) / seeds / enough for x in (lead, results.baseline)}
    scale = Normalize(0, np.ceil(10 * np.nan_to_num(list(lost.values())).max(initial=0.1)) / 10)
    for name, share in lost.items():
        layers.append(Layer(f"Lost by {short(name, 27)}", grid, share, "OrRd", scale, "Share of orders", percent))
    lat, lon = city.grid.middle
    caption = (
        f"By the order's origin. Grey cells had no orders{too_few}. "
        f"Hexagons are {grid.spacing_km:.2g} km across (H3 resolution {grid.resolution}), and north is up; "
        f"the city's middle is at {abs(lat):.2f}° {'NS'[int(lat < 0)]}, {abs(lon):.2f}° {'EW'[int(lon < 0)]}."
    )
    return Plot("demand", "Demand and lost orders", caption, _draw(layers, task.grid))


def values(readers: Mapping[str, ValueReader], task: TaskView) -> Plot:
    """The first maps that the policies give."""
    title, notes = "Learned value of places", ""
    layers: list[Layer] = []
    captions: dict[str, None] = {}  # each once, in order
    for name, reader in readers.items():
        if len(layers) >= MOST_MAPS:
            break
        try:
            own = reader.maps()
        except Exception as error:  # a user's policy need not cope with made-up orders, and its results must survive
            notes += f" {name} could not score the made-up orders ({error!r})."
            continue
        if own:
            captions[reader.caption] = None
            if own[0].grid.resolution < task.grid.resolution:
                notes += f" For {name}, one value covers a hexagon {own[0].grid.spacing_km:.2g} km across."
            # A few extreme cells would wash out the rest.
            sizes = np.abs(np.concatenate([each.values for each in own]))
            reach = np.nanquantile(sizes, 0.97) or np.nanmax(sizes)
            scale = Normalize(-reach, reach)
            for each in own:
                heading = short(name, 32) if each.minute is None else f"{short(name, 24)} at {clock(each.minute)}"
                shown = _in_city_shape(each, task.grid)
                layers.append(Layer(heading, shown.grid, shown.values, "RdBu", scale, "Premium for ending there"))
    if not layers:
        cause = "these policies' scores do not depend on the destination, or there were too few orders to tell"
        return Plot("value", title, f"No map: {cause}.{notes}")
    return Plot("value", title, " ".join(captions) + notes, _draw(layers[:MOST_MAPS], task.grid))


def _in_city_shape(own: ValueMap, fine: Grid) -> ValueMap:
    """A few huge hexagons would hide where the city is, so their values are painted on its small ones."""
    if fine.resolution - own.grid.resolution < 2:
        return own
    return ValueMap(fine, own.values[np.searchsorted(own.grid.cells, parents_of(fine.cells, own.grid.resolution))])


def _draw(layers: Sequence[Layer], origin: Grid) -> Figure:
    """Maps side by side, framed on the cells that hold a value. `origin` sets their one projection."""
    outlines = {grid: _outlines(grid, origin) for grid in {layer.grid for layer in layers}}
    corners = np.vstack([outlines[x.grid][cell] for x in layers for cell in np.flatnonzero(np.isfinite(x.values))])
    low, size = corners.min(axis=0), np.ptp(corners, axis=0)
    # Whole hexagons only: the grey ones beyond the frame are left out.
    framed = {
        grid: {cell: x for cell, x in enumerate(own) if (abs(x - low - size / 2) <= 0.51 * size).all()}
        for grid, own in outlines.items()
    }
    low, size = low - [0.02, 0.1] * size, size * [1.04, 1.12]  # the scale bar lies below
    column = WIDTH / max(len(layers), 2)
    height = float(np.clip((column - 0.2) * size[1] / size[0], 1.2, TALLEST))
    whole = height + 0.85
    figure = Figure(figsize=(column * len(layers), whole))
    scale_km = max(x for x in MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, size[0] / 2.5) if x <= size[0] / 2.5)
    for place, layer in enumerate(layers):
        left, width = place / len(layers), 1 / len(layers)
        axes = figure.add_axes((left + 0.04 * width, 0.58 / whole, 0.92 * width, height / whole))
        hexagons = _hexagons(layer, framed[layer.grid])
        axes.add_collection(hexagons, autolim=False)
        axes.set(xlim=(low[0], low[0] + size[0]), ylim=(low[1], low[1] + size[1]), aspect="equal")
        axes.set_axis_off()
        figure.text(left + width / 2, 1 - 0.17 / whole, layer.title, ha="center", size=10)
        if place == 0:
            x, y = low + [0.03, 0.01] * size
            axes.plot([x, x + scale_km], [y, y], color="black", linewidth=1.5, solid_capstyle="butt")
            axes.annotate(f"{scale_km:g} km", (x + scale_km / 2, y), (0, 3), textcoords="offset points", ha="center")
        bar = figure.add_axes((left + 0.14 * width, 0.42 / whole, 0.72 * width, 0.08 / whole))
        ticks = _ticks(layer.scale)
        figure.colorbar(
            hexagons,
            bar,
            orientation="horizontal",
            ticks=ticks,
            format=FuncFormatter(layer.tick_text),
            label=layer.legend,
        )
    return figure


def _hexagons(layer: Layer, outlines: Mapping[int, Floats]) -> PathCollection:
    """Cells of one shade are one path: a PDF takes seconds to write thousands of separate ones."""
    values, rings = layer.values[list(outlines)], [Path(ring, closed=True) for ring in outlines.values()]
    shade = np.rint(SHADES * layer.scale(np.ma.masked_invalid(values)).clip(0, 1)).filled(-1)
    groups = [np.flatnonzero(shade == each) for each in np.unique(shade)]
    return PathCollection(
        [Path.make_compound_path(*(rings[cell] for cell in group)) for group in groups],
        array=[values[group].mean() for group in groups],
        cmap=colormaps[layer.colours].with_extremes(bad=NO_DATA),
        norm=layer.scale,
        edgecolor="#00000030",
        linewidth=0.25,
    )


def _ticks(scale: Normalize) -> Locator:
    if not isinstance(scale, PowerNorm):
        return MaxNLocator(5, steps=[1, 2, 2.5, 5, 10])
    most = float(scale.inverse(1.0))
    unit = 10 ** np.floor(np.log10(most))
    top = most // unit * unit  # rounded down to one digit
    return FixedLocator([0, top / 4, top])  # evenly spaced on a square-root scale


def _outlines(grid: Grid, origin: Grid) -> list[Floats]:
    """For each cell, [corners + 1, 2] km east and north, back to the first corner."""
    boundaries = [(*ring, ring[0]) for ring in map(h3.cell_to_boundary, grid.cells.tolist())]
    corners = np.stack(origin.project(*np.concatenate(boundaries).T), axis=1)
    return np.split(corners, np.cumsum([len(boundary) for boundary in boundaries])[:-1])
