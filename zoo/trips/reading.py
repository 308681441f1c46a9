"""The two ways in: `read_trips` and `read_gps`."""

from dataclasses import replace
from typing import Unpack

import pandas as pd

from zoo.trips.files import Source
from zoo.trips.gps import GpsLog, rebuild
from zoo.trips.loading import load
from zoo.trips.options import Keywords, check_options, refuse_unused


def read_trips(source: Source, **keywords: Unpack[Keywords]) -> pd.DataFrame:
    """Read trips, or rebuild them from a GPS log, into one table sorted by time, in the city's local time.

    Args:
        source: A file, folder, glob or DataFrame, or a list of those.
        columns: Our column names to the file's, as in `{"request_time": "started_at", "seconds": "duration"}`. For a
            file with no header, a list of our names by position, in which None skips a column.
        keep: Keep only the rows with these values, as in `{"status": ["completed"]}`.
        occupied: The codes of a GPS log that mean a rider is aboard, as in `[6]`.
        completed: The values of `status` that mean a finished ride, as in `[1]`. Other rows are requests without one.
        date: The day of a file that has only times of day, or times that count from midnight or from 1970-01-01.
        time_unit: `milliseconds`, `seconds`, `minutes`, `hours` or `days`, for times that count from midnight.
        date_order: `day_first`, `month_first` or `year_first`, for files in which no date shows it.
        timezone: The city's, as in `Europe/Lisbon`, for files with UTC times.
        clock: `utc` if times that name no zone are in UTC; `local` if times are local whatever zone they name.
        decimal_mark: `point` or `comma`, for files in which no number shows what `4.500` means.
        encoding: Of text files that are not UTF-8.
        start: The first day to keep.
        end: The last day to keep.
        borough: Keep the trips with both ends in this New York borough.
        bbox: Keep the trips with both ends inside `[west, south, east, north]`.

    Returns:
        `request_time, origin_lat, origin_lon, destination_lat, destination_lon`, and where known `order_id,
        pickup_time, dropoff_time, price, passengers, vehicle_id, assigned_time, arrival_time, cancel_time, status`.
        `attrs["dropped"]` counts the rows left out by reason, and
        `attrs["estimated"]` says what was estimated, converted or repaired, and what looks wrong.
        `attrs["timezone"]` is the city's, where it is known.
    """
    options = check_options(keywords)
    rows = load(source, options)
    if rows.is_gps:
        return rebuild(rows, None, options).trips
    refuse_unused(options, rows.used)
    return rows.to_trips()


def read_gps(source: Source, *, orders: Source | None = None, **keywords: Unpack[Keywords]) -> GpsLog:
    """Rebuild a fleet's trips, shifts and idle fixes from a log of `vehicle_id, time, lat, lon, occupied`.

    An `order_id` can stand in for `occupied`. So can `orders`, a trips file with `vehicle_id` and `dropoff_time`,
    which then gives the trips, unserved ones included. The other options are those of `read_trips`, and apply to both
    files, except that `columns` as a list describes the log alone.
    """
    options = replace(check_options(keywords), has_orders_file=orders is not None)
    return rebuild(load(source, options), orders, options)
