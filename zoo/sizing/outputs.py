"""A sizing's folder."""

import csv
from pathlib import Path

from zoo.city import City
from zoo.evaluation.results import as_cell_text
from zoo.sizing.results import Sizing
from zoo.storage import atomic, write_json


def write_outputs(out: Path, sizing: Sizing, city: City) -> None:
    """`results.json` comes last, so it marks a finished run, and the numbers outlive a page that fails."""
    from zoo.sizing.page import write_page  # matplotlib takes a second to import

    city.save(out / "city")
    rows = sizing.rows()
    with atomic(out / "results.csv") as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(row | {"policy": as_cell_text(row["policy"])} for row in rows)
    try:
        write_page(out, sizing)
    finally:
        write_json(out / "results.json", sizing.to_dict())
