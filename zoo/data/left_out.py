"""The real trips that were dropped, and that no result therefore covers."""

from collections.abc import Mapping
from typing import Any

# Rows that the user asked to have left out, or that are no trip of their own. Any other reason drops a real one.
NO_LOSS = (
    "outside the chosen dates or area",
    "left out by data.keep",
    "repeated",
    "copy of another vehicle's file",
    "trip under a minute",
    "GPS fixes: ",
)
OUTSIDE_CITY = "outside the city"
# From this share on, a result that did not say so first would mislead.
LARGE_SHARE = 0.02


def left_out(summary: Mapping[str, Any]) -> dict[str, int]:
    """Of a data summary: by reason, the most first."""
    dropped = sorted(summary.get("dropped", {}).items(), key=lambda item: -item[1])
    return {reason: count for reason, count in dropped if not reason.startswith(NO_LOSS)}


def left_out_share(summary: Mapping[str, Any]) -> float:
    count = sum(left_out(summary).values())
    return count / (count + summary["kept"]) if count else 0.0


def left_out_text(summary: Mapping[str, Any]) -> str:
    """As in `12 of the 400 trips (3.0%)`."""
    count, share = sum(left_out(summary).values()), left_out_share(summary)
    percent = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
    return f"{count:,} of the {count + summary['kept']:,} trips ({percent})"
