"""The table of a study. An interval comes from its row's own runs: from their training seeds, if it has several."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np

from zoo.arrays import Floats
from zoo.evaluation.intervals import (
    Estimate,
    coverage,
    difference,
    estimate,
    mean_and_reach,
    orrir,
    relative_change,
    served_metric,
    share_of_bound,
)
from zoo.evaluation.results import COLUMNS, as_cell_text
from zoo.storage import atomic

Scores = dict[str, Floats]  # metric: [days, seeds]
HEADINGS = COLUMNS | {
    "delivery_min": ("delivery min", ".1f"),
    "confirmation_min": ("confirmation min", ".2f"),
    "td_offline": ("TD error offline", ".3f"),
    "td_online": ("TD error online", ".3f"),
}


@dataclass(frozen=True)
class Entry:
    name: str
    scores: dict[str, list[Scores]]  # test: for each training seed
    budgets: list[dict[str, Any]]  # for each training seed; none for a rule
    against: str | None

    def values(self, test: str, metric: str) -> Floats | None:  # [training seeds, days, seeds]
        return np.stack([own[metric] for own in self.scores[test]]) if metric in self.scores[test][0] else None


@dataclass(frozen=True)
class StudyTable:
    styles: dict[str, str]  # heading: format
    rows: dict[str, dict[str, Estimate]]  # name, heading
    budgets: dict[str, str]
    caption: str

    def markdown(self) -> str:
        lines = [["", *self.styles, "training"], ["---"] * (len(self.styles) + 2)]
        for name, own in self.rows.items():
            cells = [cell(own.get(heading), style) for heading, style in self.styles.items()]
            lines.append([escaped(name), *cells, self.budgets[name]])
        return markdown_lines(lines) + f"\n{self.caption}\n"

    def csv(self) -> str:
        bounds, text = ("mean", "low", "high"), StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["row", "measure", *bounds, "training"])
        for name, own in self.rows.items():
            for heading, value in own.items():
                writer.writerow(
                    [as_cell_text(name), as_cell_text(heading), *map(value.get, bounds), self.budgets[name]]
                )
        return text.getvalue()


def markdown_lines(lines: Sequence[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def save_table(folder: Path, markdown: str, csv_text: str) -> None:
    for name, text in {"table.md": markdown, "table.csv": csv_text}.items():
        with atomic(folder / name) as draft:
            draft.write_text(text, encoding="utf-8")


def study_table(entries: Sequence[Entry], metrics: Sequence[str], ranked: bool, about: Sequence[str]) -> StudyTable:
    """Each test gives the gain over the first entry; the first test gives `metrics` too. `about` names each."""
    baseline, named = entries[0], {entry.name: entry for entry in entries}
    first, *_ = tests = list(baseline.scores)
    columns: dict[str, tuple[str, dict[str, Estimate]]] = {}
    for test in tests:
        gains = {entry.name: _relative(entry, baseline, test, "objective") for entry in entries}
        columns[test] = "+.1%", {name: _over_seeds(own) for name, own in gains.items() if name != baseline.name}
        if compared := [x for x in entries[1:] if x.against not in (None, x.name)]:
            changes = {x.name: _change(gains[x.name], gains[str(x.against)]) for x in compared}
            columns["change" if len(tests) == 1 else f"change, {test}"] = "+.1%", changes
    for metric in metrics:
        heading, style = HEADINGS.get(metric, (metric, ",.2f"))
        values = {entry.name: _metric(entry, named, first, metric) for entry in entries}
        columns[heading] = style, {name: _over_seeds(own) for name, own in values.items() if own is not None}
    if ranked:
        entries = sorted(entries, key=lambda entry: -_relative(entry, baseline, first, "objective").mean())
    rows = {x.name: {heading: own[x.name] for heading, (_, own) in columns.items() if x.name in own} for x in entries}
    caption = f"{escaped('; '.join(about))}. Gains are over {escaped(baseline.name)}. "
    caption += coverage(*baseline.scores[first][0]["objective"].shape)
    if any(len(entry.budgets) > 1 for entry in entries):
        caption += " For a row with several runs, they cover its training seeds instead."
        if any(entry.against for entry in entries):
            caption += " A change between such a row and one without several runs has no interval."
    styles = {heading: style for heading, (style, _) in columns.items()}
    return StudyTable(styles, rows, {entry.name: _budget(entry.budgets) for entry in entries}, caption)


def _paired(entry: Entry, other: Entry, test: str, metric: str) -> tuple[Floats, Floats]:
    """[training seeds, days, seeds] the entry's values, and [days, seeds] the mean of the other's."""
    own, theirs = (np.stack([scores[metric] for scores in x.scores[test]]) for x in (entry, other))
    return own, theirs.mean(axis=0)


def _relative(entry: Entry, other: Entry, test: str, metric: str) -> Floats:
    return relative_change(*_paired(entry, other, test, metric))


def _metric(entry: Entry, named: dict[str, Entry], test: str, metric: str) -> Floats | None:
    if metric == "hindsight_share":
        return share_of_bound(*_paired(entry, named["hindsight"], test, "objective"))
    if metric == "orrir":
        return orrir(*_paired(entry, named["il"], test, served_metric(entry.scores[test][0])))
    return entry.values(test, metric)


def _over_seeds(values: Floats) -> Estimate:
    return estimate(values[0] if len(values) == 1 else values.mean(axis=(1, 2))[:, None])


def _change(own: Floats, other: Floats) -> Estimate:
    """With a single run on both sides, only the episodes can be paired."""
    if len(own) == len(other) == 1:
        return estimate(own[0] - other[0])
    return difference(own.mean(axis=(1, 2)), other.mean(axis=(1, 2)))


def _budget(budgets: list[dict[str, Any]]) -> str:
    if not budgets:
        return ""
    on_cpu = all(budget["device"] == "cpu" for budget in budgets)
    minutes = np.mean([budget["cpu_seconds" if on_cpu else "seconds"] for budget in budgets]) / 60
    spent = f"{budgets[0]['epochs']:,} epochs, {minutes:.1f} {'CPU min' if on_cpu else 'min with a GPU'}"
    return spent if len(budgets) == 1 else f"{len(budgets)} runs of {spent}"


def cell(value: Estimate | None, style: str) -> str:
    mean, reach = mean_and_reach(value, style)
    return f"{mean} {reach.rstrip('%')}" if reach else mean


def escaped(name: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&]", r"\\\g<0>", " ".join(name.split()))
