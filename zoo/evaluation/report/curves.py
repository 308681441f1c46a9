"""The validation curves of a study's runs, side by side."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path

import pandas as pd

from zoo.evaluation.report.canvas import COLOURS, DASHES, Looks, Plot, panels, paper_style, percent


def save_curves(folder: Path, logs: Mapping[str, Sequence[Path]], baseline: str) -> None:
    """`logs` holds each row's `metrics.csv` files. A line is their mean, and a band their range."""
    styles = [{"color": colour, "linestyle": dash} for dash, colour in product(DASHES, COLOURS)]
    looks: Looks = {name: styles[row % len(styles)] for row, name in enumerate(logs)}
    with paper_style():
        figure, (axes,) = panels(1, 1, 2.6, legend=looks)
        for name, files in logs.items():
            gains = pd.concat(
                [pd.read_csv(file, index_col="epoch")["validation/gain"].dropna() for file in files], axis=1
            )
            axes.plot(gains.mean(axis=1), marker="o", markersize=2, **looks[name])
            axes.fill_between(
                gains.index, gains.min(axis=1), gains.max(axis=1), color=looks[name]["color"], alpha=0.2, lw=0
            )
        axes.set(title=f"Gain over {baseline} in validation", xlabel="Epoch", xlim=(0, None))
        axes.yaxis.set_major_formatter(percent)
        Plot("curves", "Learning curves", "", figure).save(folder)
