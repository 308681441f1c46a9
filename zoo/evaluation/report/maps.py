"""Hexagon maps of demand, lost orders, empty moves, and what places are worth to a policy."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import h3.api.basic_int as h3
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.ticker import FixedLocator, Formatter, FuncFormatter, Locator, MaxNLocator
from scipy.sparse import coo_array

from zoo.arrays import Floats, Ints
from zoo.city.grid import Grid, parents_of
from zoo.evaluation.report.basemap import INK, Basemap
from zoo.evaluation.report.canvas import WIDTH, Plot, clock, percent, short
from zoo.evaluation.report.tally import Tally
from zoo.evaluation.report.values import LEAST_PER_CELL, ValueMap, ValueReader, filled_grid
from zoo.evaluation.results import Results
from zoo.sim.tasks import TaskView

MOST_MAPS = 3
TALLEST = 4.4  # inches
SHADES = 50
MOST_ARROWS = 12
# On a map of moves. Between smaller areas, arrows would be too short and too many.
MOST_CELLS_ACROSS, MOST_AREAS_ACROSS = 40, 14


@dataclass(frozen=True)
class Arrows:
    start: Floats  # [arrows, 2] km east and north, like the next
    end: Floats
    moves: Floats  # [arrows] less those the other way


@dataclass(frozen=True)
class Layer:
    title: str
    grid: Grid
    values: Floats  # [cells] NaN is left blank
    colours: str
    scale: Normalize
    legend: str
    tick_text: Callable[[float, int | None], str] = lambda value, _: Formatter.fix_minus(f"{value + 0.0:,.10g}")


def demand_and_losses(tallies: Mapping[str, Tally], base: Basemap, task: TaskView, results: Results) -> Plot | None:
    seeds = len(results.seeds)
    requested = next(iter(tallies.values())).by_origin.sum(axis=1) / seeds  # seeds replay the same orders
    if not requested.any():
        return None
    finest, cell_of = _hexagons_over(base.apart_km / 2, task)
    grid, position = filled_grid(finest, np.bincount(cell_of, requested))
    cell_of = position[cell_of]
    orders = np.bincount(cell_of, requested)
    daily = np.where(orders > 0, orders, np.nan) / len(results.days)
    layers = [Layer("Demand", grid, daily, "YlGnBu", PowerNorm(0.5, 0, np.nanmax(daily)), f"Orders {task.span_name}")]
    least = LEAST_PER_CELL if orders.max() >= LEAST_PER_CELL else 1e-9
    enough = np.where(orders >= least, orders, np.nan)
    too_few = f" or, for the losses, fewer than {least} in all" if least > 1 else ""
    lost = {name: np.bincount(cell_of, tally.by_origin[:, 1]) / seeds / enough for name, tally in tallies.items()}
    scale = Normalize(0, np.ceil(10 * np.nan_to_num(list(lost.values())).max(initial=0.1)) / 10)
    for name, share in lost.items():
        layers.append(Layer(f"Lost by {short(name, 27)}", grid, share, "OrRd", scale, "Share of orders", percent))
    beyond = requested[~base.shows(base.nodes.xy_km)].sum() / requested.sum()
    caption = (
        f"Where orders begin, and the share of them that nobody picked up. Hexagons are {grid.spacing_km:.2g} km "
        f"across, and blank where there were no orders{too_few}. {base.caption}"
        + (f" {beyond:.1%} of the orders begin off the map." if beyond >= 0.001 else "")
    )
    return Plot("demand", "Demand and lost orders", caption, _draw(layers, base))


def moves(tallies: Mapping[str, Tally], base: Basemap, task: TaskView, results: Results) -> Plot | None:
    if not any(tally.moves.nnz for tally in tallies.values()):
        return None
    days = len(results.days) * len(results.seeds)
    by_node = {name: tally.moves.tocoo() / days for name, tally in tallies.items()}
    (grid, cell_of), (_, area_of) = (
        _hexagons_over(base.size.max() / x, task) for x in (MOST_CELLS_ACROSS, MOST_AREAS_ACROSS)
    )
    arrows = {name: _arrows(own, area_of, base.nodes.xy_km) for name, own in by_node.items()}
    largest = max(own.moves.max(initial=0) for own in arrows.values())
    gained = {}
    for name, own in by_node.items():
        left, came = (np.bincount(cell_of[node], own.data, len(grid)) for node in (own.row, own.col))
        gained[name] = np.where(left + came > 0, came - left, np.nan)
    scale, legend = _even_scale(list(gained.values())), f"Arrivals less departures {task.span_name}"
    layers = [Layer(short(name, 32), grid, gained[name], "PuOr", scale, legend) for name in tallies]
    figure = _draw(layers, base)
    for axes, each in zip(figure.axes[::2], arrows.values(), strict=True):
        _draw_arrows(axes, each, largest)
    counts = " and ".join(f"{tally.moves.sum() / days:,.0f} under {name}" for name, tally in tallies.items())
    caption = (
        f"A move is a drive with no rider and no order, to wait somewhere better. Moves {task.span_name}: {counts}. "
        "Vehicles leave the orange places and gather in the purple ones. Arrows show the largest net flows"
        + (f"; the thickest is {largest:,.{0 if largest >= 10 else 1}f} moves {task.span_name}." if largest else ".")
    )
    return Plot("moves", "Where empty vehicles were sent", caption, figure)


def values(readers: Mapping[str, ValueReader], trip_ends: Floats, base: Basemap, task: TaskView) -> Plot:
    """The first maps that the policies give. `trip_ends` is [nodes], over the days played."""
    title, notes = "What places are worth to a policy", ""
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
        shown = [_where_covered(each, trip_ends, base.nodes, task) for each in own]
        if shown := [each for each in shown if np.isfinite(each.values).any()]:
            captions[reader.caption] = None
            if own[0].grid.resolution < task.grid.resolution:
                notes += f" For {name}, one value covers a hexagon {own[0].grid.spacing_km:.2g} km across."
            scale = _even_scale([each.values for each in shown])
            for each in shown:
                heading = short(name, 32) if each.minute is None else f"{short(name, 24)} at {clock(each.minute)}"
                layers.append(Layer(heading, each.grid, each.values, "RdBu", scale, "Premium for ending there"))
    if not layers:
        cause = "these policies' scores do not depend on the destination, or there were too few orders to tell"
        return Plot("value", title, f"No map: {cause}.{notes}")
    lead = "The policy likes to leave a vehicle in the blue places, and avoids the red. Blank ones had too few trips."
    return Plot("value", title, lead + notes, _draw(layers[:MOST_MAPS], base), method=" ".join(captions))


def _where_covered(own: ValueMap, trip_ends: Floats, nodes: Grid, task: TaskView) -> ValueMap:
    """A few huge hexagons would hide where the trips are, so their values are painted on the small ones."""
    cell_of = np.searchsorted(own.grid.cells, parents_of(nodes.cells, own.grid.resolution))
    known = np.where(np.bincount(cell_of, trip_ends) >= LEAST_PER_CELL, own.values, np.nan)
    if task.grid.resolution - own.grid.resolution < 2:
        return ValueMap(own.grid, known, own.minute)
    painted, is_visited = np.full(len(task.grid), np.nan), trip_ends > 0
    painted[task.cell_of[is_visited]] = known[cell_of[is_visited]]
    return ValueMap(task.grid, painted, own.minute)


def _even_scale(values: Sequence[Floats]) -> Normalize:
    """Round zero. A few extreme cells would wash out the rest."""
    sizes = np.abs(np.concatenate(values))
    sizes = sizes[sizes > 0]
    reach = np.quantile(sizes, 0.97) if len(sizes) else 1.0
    return Normalize(-reach, reach)


def _hexagons_over(least_km: float, task: TaskView) -> tuple[Grid, Ints]:
    """The finest hexagons that are so wide, and [nodes] each node's position among them."""
    grid, cell_of = task.grid, task.cell_of
    while grid.spacing_km < least_km and grid.resolution:
        grid, position = grid.coarsen(grid.resolution - 1)
        cell_of = position[cell_of]
    return grid, cell_of


def _arrows(by_node: coo_array, area_of: Ints, xy_km: Floats) -> Arrows:
    """The largest net flows between areas, each from where its moves begin on average to where they end."""
    areas = int(area_of.max()) + 1
    pairs, pair = np.unique(area_of[by_node.row] * areas + area_of[by_node.col], return_inverse=True)
    count = np.bincount(pair, by_node.data)
    flow = dict(zip(pairs.tolist(), count, strict=True))
    net = count - [flow.get(each % areas * areas + each // areas, 0) for each in flow]
    shown = np.argsort(-net, kind="stable")[: min(MOST_ARROWS, np.count_nonzero(net > 1e-9))]
    start, end = (
        np.stack([np.bincount(pair, by_node.data * km) / count for km in xy_km[node].T], axis=1)
        for node in (by_node.row, by_node.col)
    )
    return Arrows(start[shown], end[shown], net[shown])


def _draw(layers: Sequence[Layer], base: Basemap) -> Figure:
    """Maps side by side."""
    outlines = {grid: _outlines(grid, base.nodes) for grid in {layer.grid for layer in layers}}
    left, gap = 0.18, 0.08
    width = min((WIDTH - left) / max(len(layers), 2) - gap, TALLEST / base.aspect)
    height = width * base.aspect
    inches = np.array([left + (width + gap) * len(layers), height + 0.98] * 2)
    figure = Figure(figsize=tuple(inches[:2]))
    for place, layer in enumerate(layers):
        x = left + place * (width + gap)
        axes = figure.add_axes(tuple([x, 0.72, width, height] / inches))
        hexagons = _collection(layer, outlines[layer.grid])
        axes.add_collection(hexagons, autolim=False)
        base.draw(axes, has_latitudes=place == 0)
        axes.set_title(layer.title)
        bar = figure.add_axes(tuple([x + 0.1 * width, 0.42, 0.8 * width, 0.08] / inches))
        ticks, text = _ticks(layer.scale), FuncFormatter(layer.tick_text)
        figure.colorbar(hexagons, bar, orientation="horizontal", ticks=ticks, format=text, label=layer.legend)
    return figure


def _draw_arrows(axes: Axes, arrows: Arrows, largest: float) -> None:
    for start, end, weight in zip(arrows.start, arrows.end, arrows.moves / (largest or 1), strict=True):
        look = {"arrowstyle": "-|>", "color": INK, "linewidth": 0.3 + 1.9 * weight, "mutation_scale": 7 + 2 * weight}
        bent = {"connectionstyle": "arc3,rad=0.15", "shrinkA": 0, "shrinkB": 1, "clip_box": axes.bbox, "clip_on": True}
        axes.annotate("", end, start, arrowprops=look | bent, zorder=3, annotation_clip=False)


def _collection(layer: Layer, outlines: Sequence[Floats]) -> PathCollection:
    """Cells of one shade are one path: a PDF takes seconds to write thousands of separate ones."""
    cells = np.flatnonzero(np.isfinite(layer.values))
    shade = np.rint(SHADES * np.clip(layer.scale(layer.values[cells]), 0, 1))
    groups = [cells[shade == each] for each in np.unique(shade)]
    return PathCollection(
        [Path.make_compound_path(*(Path(outlines[cell], closed=True) for cell in group)) for group in groups],
        array=[layer.values[group].mean() for group in groups],
        cmap=colormaps[layer.colours],
        norm=layer.scale,
        edgecolor="#c8c8c8",
        linewidth=0.2,
        alpha=0.8,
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
