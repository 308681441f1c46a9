"""A data set's summary in words."""

from collections.abc import Mapping
from typing import Any


def dropped_text(dropped: Mapping[str, int]) -> str:
    return "; ".join(f"{count:,} {reason}" for reason, count in dropped.items()) or "none"


def without_file_names(summary: Mapping[str, Any]) -> dict[str, Any]:
    """The summary for a model, which may be published. What else lay in the data's folder is nobody's business."""
    notes = ["Some files beside the data were not read." if x.startswith("Not read:") else x for x in summary["notes"]]
    return {**summary, "notes": notes}


def summary_lines(summary: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The data summary as labelled lines of text."""
    lines = []
    if "kept" in summary:
        lines += [("Trips", f"{summary['kept']:,} kept"), ("Dropped", dropped_text(summary["dropped"]))]
    for part, labels in summary["days"].items():
        span = labels[0] if len(labels) == 1 else f"{len(labels)} days, {labels[0]} to {labels[-1]}"
        lines.append((part.capitalize(), f"{span}; {summary['orders'][part]:,} orders"))
    error = summary["travel_error"]
    fit = "" if error is None else f"; travel times miss held-out trips by {error:.1%} (median)"
    lines.append(("City", f"{summary['city']}, {summary['nodes']:,} nodes{fit}"))
    if fleet := summary.get("logged_fleet"):
        lines.append(("Shifts", f"{fleet['mean']:,} logged vehicles on average, {fleet['peak']:,} at the peak"))
    return [*lines, *summary.get("set_up", {}).items(), *(("Note", x) for x in summary["notes"])]
