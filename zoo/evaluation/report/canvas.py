"""The size, style and saving of figures. Margins are set in inches, as automatic layout would draw each one twice."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import Formatter

from zoo.storage import atomic

WIDTH = 7.0  # inches: both columns of a paper
LEGEND_ROW = 0.19
LONGEST_NAME = 36
# Okabe and Ito's colours, which stay apart for colour-blind readers; the dashes do that in print.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
DASHES = ("-", (0, (5, 1.5)), (0, (4, 1, 1, 1)))
STATE_COLOURS = ("#0072b2", "#f0a000", "#009e73", "#b4b4b4")  # of a vehicle, as in `activity.STATES`
GREY, PALE = "#8a8a8a", "#d4d4d4"
STYLE: dict[str, Any] = {
    "text.parse_math": False,  # a `$` in a name is a dollar sign
    "font.family": ["STIXGeneral", "DejaVu Sans"],  # both come with matplotlib; the first embeds five times faster
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#ececec",
    "lines.linewidth": 1.2,
    "legend.frameon": False,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # publishers refuse the default Type 3 fonts
}
Looks = Mapping[str, dict[str, Any]]  # policy: the arguments of its lines


@dataclass
class Plot:
    """A section of the page. One with nothing to show says in its caption why."""

    name: str
    title: str
    caption: str
    figure: Figure | None = None
    method: str = ""  # for the reader who asks
    animation: Path | None = None  # a GIF that is already written, in place of a figure

    def save(self, folder: Path) -> None:
        if self.figure is not None:
            for suffix, options in (("png", {"pil_kwargs": {"compress_level": 3}}), ("pdf", {})):
                with atomic(folder / f"{self.name}.{suffix}") as draft:
                    self.figure.savefig(draft, **options)  # type: ignore[arg-type]


@contextmanager
def paper_style(changes: Mapping[str, Any] | None = None) -> Iterator[None]:
    """Independent of the user's own matplotlib settings, which are back afterwards."""
    with style.context(["default", STYLE | dict(changes or {})]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # the page's table still shows such a name
        yield


def looks_of(names: Sequence[str], baseline: str, bound: str | None) -> Looks:
    """The baseline is black and the bound dotted. Of the others, the first get a colour and the rest are pale."""
    looks: dict[str, dict[str, Any]] = {name: {"color": PALE, "linewidth": 0.8, "zorder": 2} for name in names}
    others = [name for name in names if name not in (baseline, bound)]
    for rank, (name, colour) in enumerate(zip(others, COLOURS, strict=False)):
        looks[name] = {"color": colour, "linestyle": DASHES[rank % len(DASHES)], "zorder": 4 - rank / 10}
    if bound is not None:
        looks[bound] = {"color": GREY, "linestyle": ":", "zorder": 3}
    return looks | {baseline: {"color": "black", "linewidth": 0.9, "zorder": 3}}


def short(name: str, most: int = LONGEST_NAME) -> str:
    """Paths differ most near their ends."""
    name = " ".join(name.split())
    return name if len(name) <= most else f"{name[: most // 4]}…{name[most // 4 + 1 - most :]}"


def text_inches(text: str) -> float:
    return text_to_path.get_text_width_height_descent(text, FontProperties(), ismath=False)[0] / 72


def panels(
    count: int, columns: int, height: float, left: float = 0.55, legend: Looks | None = None
) -> tuple[Figure, list[Axes]]:
    """Axes `height` inches tall, each with room for a title above and labels to its left and below."""
    entries = _legend_entries(legend or {})
    across = max(1, int(WIDTH / (0.65 + max((text_inches(text) for text, _ in entries), default=0))))
    legend_rows = math.ceil(len(entries) / across)
    row, column, right = height + 0.72, WIDTH / columns, 0.2
    whole = row * math.ceil(count / columns) + LEGEND_ROW * legend_rows + 0.08 * bool(entries)
    figure, axes = Figure(figsize=(WIDTH, whole)), []
    for place in range(count):
        x, y = place % columns * column + left, whole - (place // columns + 1) * row + 0.45
        axes.append(figure.add_axes((x / WIDTH, y / whole, (column - left - right) / WIDTH, height / whole)))
        axes[-1].locator_params(nbins=5)
    if entries:
        lines, texts = [Line2D([], [], **look) for _, look in entries], [text for text, _ in entries]
        columns = math.ceil(len(entries) / legend_rows)
        figure.legend(lines, texts, loc="lower center", ncols=columns, borderaxespad=0, handlelength=2.6)
    return figure, axes


def percent(share: float, _: float | None = None) -> str:
    return Formatter.fix_minus(f"{round(100 * share, 6) + 0.0:g}%")


def clock(minute: float) -> str:
    """Midnight is 24:00 where it ends a day."""
    hours, minutes = divmod(int(minute), 60)
    return f"{hours if (hours, minutes) == (24, 0) else hours % 24:02d}:{minutes:02d}"


def _legend_entries(looks: Looks) -> list[tuple[str, dict[str, Any]]]:
    pale = [look for look in looks.values() if look["color"] == PALE]
    entries = [(short(name), look) for name, look in looks.items() if look["color"] != PALE or len(pale) == 1]
    return entries + ([(f"{len(pale)} others", pale[0])] if len(pale) > 1 else [])
