"""`read_trips`: users' files to one clean table."""

import logging
from collections.abc import Mapping, Sequence

import pandas as pd

from zoo.trips.cleaning import take_rows, time_order
from zoo.trips.files import Source
from zoo.trips.layouts import TRIP_COLUMNS
from zoo.trips.loading import Rows, describe, load
from zoo.trips.options import Day, check_options

log = logging.getLogger(__name__)


def read_trips(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
    timezone: str | None = None,
    encoding: str | None = None,
    start: Day | None = None,
    end: Day | None = None,
    borough: str | None = None,
    bbox: Sequence[float] | None = None,
) -> pd.DataFrame:
    options = check_options(columns, date_order, timezone, encoding, start, end, borough, bbox)
    return _trips_table(load(source, options))


def _trips_table(rows: Rows) -> pd.DataFrame:
    order = time_order(rows["request_time"], rows.sieve.kept)
    trips = take_rows({name: rows.columns.pop(name) for name in TRIP_COLUMNS if name in rows.columns}, order)
    trips.attrs = {"dropped": dict(rows.sieve.dropped), "estimated": list(rows.estimated)}
    if rows.rounded_minutes:
        trips.attrs["rounded_minutes"] = rows.rounded_minutes
    log.info(
        "Read %s trips from %s. Left out: %s.", f"{len(trips):,}", rows.name, describe(trips.attrs["dropped"]) or "none"
    )
    return trips
