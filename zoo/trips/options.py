"""The reading options, checked once."""

import codecs
import datetime as dt
import zoneinfo
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from zoo.errors import ZooError
from zoo.trips import zones
from zoo.trips.layouts import ROLES, plain

Day = str | dt.date
_DATE_ORDERS = {"day_first": ("dayfirst", "day", "dmy"), "month_first": ("monthfirst", "month", "mdy")}


@dataclass(frozen=True)
class Options:
    columns: dict[str, str]  # our name -> the file's
    date_order: str | None
    timezone: str | None
    encoding: str
    start: pd.Timestamp | None
    stop: pd.Timestamp | None  # the midnight after the last day wanted
    borough: str | None
    bbox: tuple[float, ...] | None  # west, south, east, north


def check_options(
    columns: Mapping[str, str] | None,
    date_order: str | None,
    timezone: str | None,
    encoding: str | None,
    start: Day | None,
    end: Day | None,
    borough: str | None,
    bbox: Sequence[float] | None,
) -> Options:
    first, last = _day(start, "start"), _day(end, "end")
    if first is not None and last is not None and first > last:
        raise ZooError(f"data.start ({start}) is after data.end ({end}).")
    return Options(
        columns=_columns(columns or {}),
        date_order=date_order and _date_order(date_order),
        timezone=timezone and _timezone(timezone),
        encoding=_encoding(encoding or "utf-8"),
        start=first,
        stop=None if last is None else last + pd.Timedelta(days=1),
        borough=borough and _borough(borough),
        bbox=None if bbox is None else _bbox(bbox),
    )


def _columns(columns: Mapping[str, str]) -> dict[str, str]:
    if isinstance(columns, Mapping):
        if all(role in ROLES for role in columns):
            return {role: str(name) for role, name in columns.items()}
        if all(role in ROLES for role in columns.values()):  # the direction of DataFrame.rename
            return {role: str(name) for name, role in columns.items()}
    raise ZooError(f"data.columns maps our names to the file's, and got {columns}. Ours are: {', '.join(ROLES)}.")


def _date_order(text: str) -> str:
    for order, spellings in _DATE_ORDERS.items():
        if plain(text) in spellings:
            return order
    raise ZooError(f"data.date_order is day_first or month_first, not {text!r}.")


def _timezone(name: str) -> str:
    try:
        return zoneinfo.ZoneInfo(str(name)).key
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise ZooError(f"data.timezone={name} is not a time zone. Give a name such as America/New_York.") from None


def _encoding(name: str) -> str:
    try:
        return codecs.lookup(str(name)).name
    except LookupError:
        raise ZooError(f"data.encoding={name} is not an encoding. Give a name such as cp1252 or utf-16.") from None


def _day(day: Day | None, option: str) -> pd.Timestamp | None:
    if day is None:
        return None
    try:
        return pd.Timestamp(day.date() if isinstance(day, dt.datetime) else dt.date.fromisoformat(str(day)))
    except ValueError:
        raise ZooError(f"data.{option}={day} is not a date. Write it as 2024-01-31.") from None


def _borough(name: str) -> str:
    boroughs = {plain(borough): borough for borough in zones.boroughs()}
    if plain(name) not in boroughs:
        raise ZooError(f"data.borough is one of {', '.join(boroughs.values())}, not {name!r}.")
    return boroughs[plain(name)]


def _bbox(bbox: Sequence[float]) -> tuple[float, ...]:
    refusal = ZooError(f"data.bbox is [west, south, east, north] in degrees, not {bbox}.")
    try:
        west, south, east, north = map(float, bbox)
    except (TypeError, ValueError):
        raise refusal from None
    if not (-180 <= west < east <= 180 and -90 <= south < north <= 90):
        raise refusal
    return west, south, east, north
