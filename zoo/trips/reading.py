"""The two ways in: `read_trips` and `read_gps`."""

from collections.abc import Mapping, Sequence

import pandas as pd

from zoo.trips.files import Source
from zoo.trips.gps import GpsLog, rebuild
from zoo.trips.loading import load
from zoo.trips.options import Day, check_options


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
    """Read trips, or rebuild them from a GPS log, into one table sorted by time, in the city's local time.

    Args:
        source: A file, folder, glob or DataFrame, or a list of those.
        columns: Our column names to the file's, as in `{"request_time": "started_at"}`.
        date_order: `day_first` or `month_first`, for files in which no date shows it.
        timezone: The city's, as in `Europe/Lisbon`, for files with UTC times.
        encoding: Of text files that are not UTF-8.
        start: The first day to keep.
        end: The last day to keep.
        borough: Keep the trips with both ends in this New York borough.
        bbox: Keep the trips with both ends inside `[west, south, east, north]`.

    Returns:
        `request_time, origin_lat, origin_lon, destination_lat, destination_lon`, and where known `order_id,
        pickup_time, dropoff_time, price, passengers, vehicle_id`. `attrs["dropped"]` counts the rows left out by
        reason, and `attrs["estimated"]` says what was estimated rather than recorded.
    """
    options = check_options(columns, date_order, timezone, encoding, start, end, borough, bbox)
    rows = load(source, options)
    return rebuild(rows, None, options).trips if rows.is_gps else rows.to_trips()


def read_gps(
    source: Source,
    *,
    orders: Source | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: str | None = None,
    timezone: str | None = None,
    encoding: str | None = None,
    start: Day | None = None,
    end: Day | None = None,
    borough: str | None = None,
    bbox: Sequence[float] | None = None,
) -> GpsLog:
    """Rebuild a fleet's trips, shifts and idle fixes from a log of `vehicle_id, time, lat, lon, occupied`.

    `orders` is a trips file with `vehicle_id` and `dropoff_time`. It then gives the trips, unserved ones included,
    and the log needs no `occupied`. The other options are those of `read_trips`, and apply to both files.
    """
    options = check_options(columns, date_order, timezone, encoding, start, end, borough, bbox)
    return rebuild(load(source, options), orders, options)
