"""The page: the answer, the curve of service against size, and where that fleet falls short."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, MultipleLocator, NullFormatter

from zoo.data.summary import summary_lines
from zoo.evaluation.report import canvas
from zoo.evaluation.report.canvas import COLOURS, DASHES, GREY, Looks, Plot
from zoo.evaluation.report.page import render_page
from zoo.evaluation.wording import counted
from zoo.sizing import words
from zoo.sizing.results import Sizing

WIDEST_LINEAR_AXIS = 8  # the largest size over the smallest
MOST_DAY_LABELS = 5


def write_page(out: Path, sizing: Sizing) -> None:
    with canvas.paper_style():
        plots = [_curves(sizing), _shortfalls(sizing)]
        for plot in plots:
            plot.save(out / "figures")
    render_page(
        out,
        __package__,
        plots,
        sizing=sizing,
        cautions=words.cautions(sizing),
        tables=[(words.described(sizing, x), x, *words.curve_cells(sizing, x)) for x in sizing.options],
        data=summary_lines(sizing.data),
    )


def _curves(sizing: Sizing) -> Plot:
    options = {words.label(sizing, option): option for option in sizing.options}
    if sizing.with_delays is not None:
        options[f"{words.label(sizing, sizing.with_delays)}, real delays"] = sizing.with_delays
    looks: Looks = {
        label: {"color": COLOURS[rank % len(COLOURS)], "linestyle": DASHES[rank % len(DASHES)]}
        for rank, label in enumerate(options)
    }
    figure, (axes,) = canvas.panels(1, 1, 2.3, left=0.6, legend=looks if len(looks) > 1 else None)
    for rank, (option, look) in enumerate(zip(options.values(), looks.values(), strict=True)):
        axes.plot(*np.transpose([(x.vehicles, x.on_time) for x in option.curve]), marker="o", markersize=2.5, **look)
        if option.vehicles is not None:
            point, ink = (option.vehicles, option.chosen.on_time), {"color": look["color"]}
            axes.plot(*point, "o", markerfacecolor="none", markersize=9, **ink)
            text = f"{option.vehicles:,}" + ("" if option.supply is None else f" ({option.supply:.1%} of the shifts)")
            shift, side = ((7, -14), "left") if rank % 2 else ((-7, 7), "right")
            axes.annotate(text, point, shift, textcoords="offset points", ha=side, weight="bold", **ink)
    sizes = [service.vehicles for option in options.values() for service in option.curve]
    if max(sizes) > WIDEST_LINEAR_AXIS * min(sizes):
        axes.set_xscale("log")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_xlabel("Vehicles on shift all day" if sizing.logged_peak is None else "Vehicles on shift at the peak")
    _share_axis(axes, sizing, f"Requests picked up within {counted(sizing.target.within_min, 'minute')}")
    ring = " A ring marks the smallest fleet that meets it." if sizing.vehicles else ""
    caption = f"Each dot is a fleet that was played through the sizing days. The dotted line is the target.{ring}"
    return Plot("curve", "Service against fleet size", caption, figure)


def _shortfalls(sizing: Sizing) -> Plot:
    best = sizing.options[0]
    played = {"Sizing days": best.chosen} | ({"Later days": best.check} if best.check else {})
    looks: Looks = {name: {"color": colour} for name, colour in zip(played, COLOURS, strict=False)}
    figure, (hours, days) = canvas.panels(2, 2, 1.7, left=0.6, legend=looks if best.check else None)
    labels: list[str] = []
    for name, service in played.items():
        dots: dict[str, Any] = {"marker": "o", "markersize": 2.5} | looks[name]
        hours.plot(np.arange(24) + 0.5, np.array(service.by_hour, float), **dots)
        days.plot(len(labels) + np.arange(len(service.by_day)), np.array([*service.by_day.values()], float), **dots)
        labels += service.by_day
    hours.set(xlabel="Time of the request", xlim=(0, 24))
    hours.xaxis.set_major_locator(MultipleLocator(6))
    hours.xaxis.set_major_formatter(lambda hour, _: canvas.clock(60 * hour))
    shown = range(0, len(labels), -(-len(labels) // MOST_DAY_LABELS))
    days.set_xticks(shown, [re.sub(r"^\d{4}-|^simulated day ", "", labels[day]) for day in shown])
    days.set(xlabel="Day", xlim=(-0.5, len(labels) - 0.5))
    _share_axis(hours, sizing, "Picked up in time, by hour")
    _share_axis(days, sizing, "Picked up in time, by day")
    caption = f"This is the fleet of {words.fleet_size(best.chosen)}, with {words.described(sizing, best)}."
    return Plot("shortfalls", "When it falls short", caption, figure)


def _share_axis(axes: Axes, sizing: Sizing, title: str) -> None:
    axes.axhline(sizing.target.served, color=GREY, linestyle=":", zorder=1)
    axes.margins(y=0.12)
    low, high = axes.get_ylim()
    axes.set(title=title, ylim=(max(low, -0.01), high))
    axes.set_yticks([tick for tick in axes.get_yticks() if low <= tick <= min(high, 1 + 1e-9)])
    axes.yaxis.set_major_formatter(canvas.percent)
