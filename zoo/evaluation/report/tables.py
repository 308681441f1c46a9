"""The comparison as the page's tables and as CSV."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from zoo.evaluation.fleet_check import fleet_cells
from zoo.evaluation.intervals import Estimate, mean_and_reach
from zoo.evaluation.results import COLUMNS, Results, as_cell_text, shown_metrics
from zoo.storage import atomic

BOUNDS = {"mean": "", "low": "_low", "high": "_high"}
OTHER_STYLES = dict.fromkeys(("cancel_rate", "within_10_min", "occupancy"), ".1%") | {
    "km": ",.0f",
    "shift_hours": ",.0f",
}
MEANINGS = {
    "reward": "the scenario's score",
    "profit": "fares less the cost of the km driven, in the fares' currency",
    "income": "the fares of the orders served",
    "gain": "the difference from the baseline, on the same days and orders",
    "hindsight_share": "as a share of the most that could be earned",
    "orrir": "the rise in the share served over that of the il model",
    "wait_min": "a served rider's minutes from request to pick-up",
    "within_5_min": "the share of all requests that were picked up so soon",
    "empty_share": "the share of km driven without a rider",
    "pickup_min": "minutes from assignment to pick-up",
    "shared_rate": "the share of served orders that rode with another",
    "detour_min": "minutes aboard beyond the direct trip's",
    "decision_ms": "the computer's time for one decision",
}


@dataclass(frozen=True)
class PageTable:
    headings: list[str]  # the first stands over the names
    rows: dict[str, list[tuple[str, str]]]  # policy: each metric's mean and interval
    meanings: dict[str, str] = field(default_factory=dict)  # by heading


def page_tables(results: Results) -> tuple[PageTable, PageTable]:
    """The metrics that the terminal shows too, and the others."""
    metrics = _metrics(results)
    shown = shown_metrics(metrics)
    main = [key for key in shown if key != "gain" or len(results.policies) > 1]
    return _table(results, main), _table(results, [key for key in metrics if key not in shown])


def page_fleet_tables(results: Results) -> list[PageTable]:
    return [
        PageTable(headings, {name: [(cell, "") for cell in cells] for name, cells in rows.items()})
        for headings, rows in (fleet_cells(results.fleet) if results.fleet else [])
    ]


def write_csv(path: Path, results: Results) -> None:
    metrics = _metrics(results)
    with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["policy", *(key + suffix for key in metrics for suffix in BOUNDS.values())])
        for name in _ranked(results):
            own = [dict(results.policies[name].get(key, {})) for key in metrics]
            writer.writerow([as_cell_text(name), *(value.get(bound) for value in own for bound in BOUNDS)])


def _metrics(results: Results) -> list[str]:
    return list(dict.fromkeys(key for own in results.policies.values() for key in own))


def _ranked(results: Results) -> list[str]:
    return [row[0] for row in results.cells()[1]]


def _table(results: Results, metrics: Sequence[str]) -> PageTable:
    columns = {key: COLUMNS.get(key, (key, OTHER_STYLES.get(key, ",.2f"))) for key in metrics}
    rows = {
        name: [
            ("baseline", "")
            if (key, name) == ("gain", results.baseline)
            else _cell(results.policies[name].get(key), spec)
            for key, (_, spec) in columns.items()
        ]
        for name in _ranked(results)
    }
    meanings = {heading: MEANINGS[key] for key, (heading, _) in columns.items() if key in MEANINGS}
    return PageTable(["policy", *(heading for heading, _ in columns.values())], rows, meanings)


def _cell(value: Estimate | None, spec: str) -> tuple[str, str]:
    mean, reach = mean_and_reach(value, spec)
    return mean or "\N{EN DASH}", reach
