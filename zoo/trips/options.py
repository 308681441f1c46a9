"""The reading options, checked once."""

import codecs
import datetime as dt
import numbers
import zoneinfo
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

import pandas as pd

from zoo.errors import ZooError
from zoo.trips import zones
from zoo.trips.layouts import PLATFORM_COLUMNS, ROLES, plain

Day = str | dt.date
Code = str | float | bool
_DATE_ORDERS = {
    "day_first": "dayfirst day dmy",
    "month_first": "monthfirst month mdy",
    "year_first": "yearfirst year ymd",
}
TIME_UNITS = {"milliseconds": 0.001, "seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
_UNIT_NAMES = {
    "milliseconds": "milliseconds ms",
    "seconds": "seconds second sec s",
    "minutes": "minutes minute min",
    "hours": "hours hour h",
    "days": "days day",
}
_CLOCKS = {"utc": "utc", "local": "local"}
_DECIMAL_MARKS = {"point": "point dot", "comma": "comma"}
_FIRST_DAY, _LAST_DAY = dt.date(1900, 1, 1), dt.date(2200, 1, 1)  # beyond any trip, and within what pandas can count


class Keywords(TypedDict, total=False):
    """The options of `read_trips` and `read_gps`, which the first explains."""

    columns: Mapping[str, str] | Sequence[str | None] | None
    keep: Mapping[str, Code | Sequence[Code]] | None
    occupied: Code | Sequence[Code] | None
    completed: Code | Sequence[Code] | None
    date: Day | None
    time_unit: str | None
    date_order: str | None
    timezone: str | None
    clock: str | None
    decimal_mark: str | None
    encoding: str | None
    start: Day | None
    end: Day | None
    borough: str | None
    bbox: Sequence[float] | None


@dataclass(frozen=True)
class Options:
    columns: dict[str, str] = field(default_factory=dict)  # our name -> the file's
    header: tuple[str, ...] | None = None  # names by position, in place of the file's own; "" skips a column
    keep: dict[str, tuple[Code, ...]] = field(default_factory=dict)  # the file's name -> values
    occupied: tuple[Code, ...] | None = None
    completed: tuple[Code, ...] | None = None
    date: pd.Timestamp | None = None
    time_unit: str | None = None
    date_order: str | None = None
    timezone: str | None = None
    clock: str | None = None
    decimal_mark: str | None = None
    encoding: str = "utf-8"
    start: pd.Timestamp | None = None
    stop: pd.Timestamp | None = None  # the midnight after the last day wanted
    borough: str | None = None
    bbox: tuple[float, ...] | None = None  # west, south, east, north
    has_orders_file: bool = False  # then a column to `keep` by need be in only one of it and the log


def check_options(keywords: Keywords) -> Options:
    if unknown := sorted(set(keywords) - set(Keywords.__annotations__)):
        raise ZooError(f"Unknown option {unknown[0]}. Choose from: {', '.join(Keywords.__annotations__)}.")
    given: dict[str, Any] = {name: value for name, value in keywords.items() if value is not None}
    keep = _keep(given.get("keep", {}))
    columns = given.get("columns", {})
    is_list = isinstance(columns, Iterable) and not isinstance(columns, Mapping | str)
    first, last = _day(given.get("start"), "start"), _day(given.get("end"), "end")
    if first is not None and last is not None and first > last:
        raise ZooError(f"data.start ({given['start']}) is after data.end ({given['end']}).")
    return Options(
        columns={} if is_list else _columns(columns),
        header=_header(list(columns), keep) if is_list else None,
        keep=keep,
        occupied=_codes(given["occupied"], "data.occupied") if "occupied" in given else None,
        completed=_codes(given["completed"], "data.completed") if "completed" in given else None,
        date=_day(given.get("date"), "date"),
        time_unit=_choice(given, "time_unit", _UNIT_NAMES),
        date_order=_choice(given, "date_order", _DATE_ORDERS),
        timezone=_timezone(given["timezone"]) if "timezone" in given else None,
        clock=_choice(given, "clock", _CLOCKS),
        decimal_mark=_choice(given, "decimal_mark", _DECIMAL_MARKS),
        encoding=_encoding(given.get("encoding", "utf-8")),
        start=first,
        stop=None if last is None else last + pd.Timedelta(days=1),
        borough=_choice(
            given, "borough", {name: plain(name) for name in zones.boroughs()} if "borough" in given else {}
        ),
        bbox=_bbox(given["bbox"]) if "bbox" in given else None,
    )


def refuse_unused(options: Options, used: set[str]) -> None:
    """An option does what it says or is refused. `used` holds the columns and options that some file took up."""
    if role := next((role for role in options.columns if role not in used), None):
        raise ZooError(f"data.columns names a column for {role}, which plays no part in reading these files.")
    if column := next((column for column in options.keep if f"keep {column}" not in used), None):
        raise ZooError(f"data.keep names {column}, which is a column of neither the log nor the orders.")
    if options.occupied and "occupied" not in used:
        raise ZooError(
            "data.occupied needs a GPS log's column of codes. Name it, as in data.columns={occupied: status}."
        )
    if options.completed and "status" not in used:
        raise ZooError("data.completed needs a column of statuses. Name it, as in data.columns={status: state}.")
    if options.date and "date" not in used:
        raise ZooError(
            "data.date is for files with only times of day, and no column of dates. "
            "To choose days, set data.start and data.end."
        )
    if options.time_unit and "time_unit" not in used:
        raise ZooError(
            "data.time_unit is for times that count from midnight. Epoch times need none, and a duration is in seconds."
        )


def _columns(columns: object) -> dict[str, str]:
    if isinstance(columns, Mapping) and all(isinstance(name, str | int) for pair in columns.items() for name in pair):
        # In {status: occupied} and {arrival_time: dropoff_time}, the first name is the file's.
        is_reversed = any(
            key in PLATFORM_COLUMNS and x in ROLES and x not in PLATFORM_COLUMNS for key, x in columns.items()
        )
        if all(role in ROLES for role in columns) and not (is_reversed and set(columns.values()) <= set(ROLES)):
            return {role: str(name) for role, name in columns.items()}
        if all(role in ROLES for role in columns.values()):  # the direction of DataFrame.rename
            return {role: str(name) for name, role in columns.items()}
    raise ZooError(f"data.columns maps our names to the file's, and got {columns}. Ours are: {', '.join(ROLES)}.")


def _header(names: list[Any], keep: Mapping[str, object]) -> tuple[str, ...]:
    for name in names:
        if name is not None and name not in (*ROLES, *keep):
            raise ZooError(f"data.columns lists {name!r}. Use null to skip a column. Ours are: {', '.join(ROLES)}.")
        if name is not None and names.count(name) > 1:
            raise ZooError(f"data.columns lists {name} twice.")
    if not any(names):
        raise ZooError(f"data.columns lists no column. Ours are: {', '.join(ROLES)}.")
    return tuple(name or "" for name in names)


def _keep(keep: object) -> dict[str, tuple[Code, ...]]:
    if not isinstance(keep, Mapping):
        raise ZooError(f"data.keep maps columns to the values to keep, as in {{status: [completed]}}, not {keep!r}.")
    return {str(column): _codes(values, f"data.keep.{column}") for column, values in keep.items()}


def _codes(values: Any, option: str) -> tuple[Code, ...]:
    is_list = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
    codes = list(values) if is_list else [values]
    if not codes or not all(isinstance(code, str | numbers.Real) for code in codes):
        raise ZooError(f"{option} is a list of one or more numbers or words, not {values!r}.")
    return tuple(codes)


def _choice(given: Mapping[str, Any], option: str, choices: Mapping[str, str]) -> str | None:
    """`choices` gives the spellings of each, split by spaces."""
    if option not in given:
        return None
    for choice, spellings in choices.items():
        if isinstance(given[option], str) and plain(given[option]) in spellings.split():
            return choice
    raise ZooError(f"data.{option} is one of {', '.join(choices)}, not {given[option]!r}.")


def _timezone(name: object) -> str:
    try:
        return zoneinfo.ZoneInfo(str(name)).key
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise ZooError(f"data.timezone={name} is not a time zone. Give a name such as America/New_York.") from None


def _encoding(name: object) -> str:
    try:
        "".encode(str(name))  # unlike a look-up, this refuses codecs such as hex that make no text
        return codecs.lookup(str(name)).name
    except (LookupError, ValueError):
        raise ZooError(f"data.encoding={name} is not an encoding. Give a name such as cp1252 or utf-16.") from None


def _day(day: object, option: str) -> pd.Timestamp | None:
    if day is None:
        return None
    try:
        date = day.date() if isinstance(day, dt.datetime) else dt.date.fromisoformat(str(day))
    except ValueError:
        raise ZooError(f"data.{option}={day} is not a date. Write it as 2024-01-31.") from None
    return pd.Timestamp(min(max(date, _FIRST_DAY), _LAST_DAY))


def _bbox(bbox: Any) -> tuple[float, ...]:
    refusal = ZooError(f"data.bbox is [west, south, east, north] in degrees, not {bbox}.")
    try:
        west, south, east, north = map(float, bbox)
    except (TypeError, ValueError, OverflowError):
        raise refusal from None
    spans_180th_meridian = 170 < west <= 180 and -180 <= east < -170
    if isinstance(bbox, str) or not (
        (-180 <= west < east <= 180 or spans_180th_meridian) and -90 <= south < north <= 90
    ):
        raise refusal
    return west, south, east, north
