"""The moment of a call, and other times as minutes before it."""

import datetime as dt
import re
from collections import defaultdict
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from zoo.arrays import Floats
from zoo.city import DAY_MIN, City
from zoo.errors import ZooError

BUNDLED_ZONE = "America/New_York"
DATE_LENGTH = len("2024-05-06")
ZONE_MARK = re.compile(r"|Z|[+-][\d:]+|in .*")
MINUTE = np.timedelta64(1, "m")


def timestamp(value: Any) -> pd.Timestamp:
    """NaT for all but a date-time or ISO 8601 text: other text and bare numbers would need a guess."""
    if isinstance(value, str):
        return pd.to_datetime(value, format="ISO8601", errors="coerce")
    return pd.Timestamp(value) if isinstance(value, dt.datetime | np.datetime64) else pd.NaT


def _zone_marks(values: list[Any]) -> list[str]:
    """Two are the same only for values in one zone. Text is marked by what follows its time of day."""
    return [
        value.strip()[DATE_LENGTH:].lstrip("T 0123456789:.,") if isinstance(value, str) else _mark_of_object(value)
        for value in values
    ]


def _mark_of_object(value: Any) -> str:
    return f"in {getattr(value, 'tzinfo', None)!r}" if isinstance(value, dt.datetime | np.datetime64) else "no time"


class Clock:
    """A time without a zone is the city's local time."""

    def __init__(self, now: Any, city: City) -> None:
        self._city, self._now = city, timestamp(now)
        if self._now is pd.NaT:
            raise ZooError(f"now must be a date and time, such as '2024-07-01 18:30', not {now!r}.")
        local = self._now if self._now.tz is None else self._now.tz_convert(self._zone(self._now.tz)).tz_localize(None)
        self._local = local.to_datetime64().astype("datetime64[us]")  # in nanoseconds, a far date would overflow
        # In (0, 1440]: as in the simulators, a decision belongs to the minute, period and hour that it ends.
        self.minute = float((self._local - self._local.astype("datetime64[D]")) / MINUTE) or float(DAY_MIN)

    @property
    def hour(self) -> int:
        return int(np.ceil(self.minute / 60)) - 1

    def minutes_since(self, times: pd.arrays.DatetimeArray) -> Floats:
        """[times] NaN where a time is missing."""
        if times.tz is None:
            return (self._local - np.asarray(times)) / MINUTE
        if self._now.tz is None:
            return self.minutes_since(times.tz_convert(self._zone(times.tz)).tz_localize(None))
        # Between two instants, so that a change of clocks adds no hour.
        return (self._now.to_datetime64() - np.asarray(times.tz_convert(None))) / MINUTE

    def minutes_since_each(self, values: np.ndarray) -> Floats:
        """[values] for date-times or ISO 8601 text, and NaN for anything else.

        Each zone is parsed apart, because pandas 2 gives a time without a zone that of the time before it.
        """
        minutes, rows_of_zone = np.full(len(values), np.nan), defaultdict(list)
        for row, mark in enumerate(_zone_marks(values.tolist())):
            rows_of_zone[mark].append(row)
        for mark in filter(ZONE_MARK.fullmatch, rows_of_zone):
            rows = np.array(rows_of_zone[mark])
            times = pd.to_datetime(values[rows], format="ISO8601", errors="coerce", cache=False)
            minutes[rows] = self.minutes_since(times.array)
        return minutes

    def _zone(self, given: dt.tzinfo) -> dt.tzinfo:
        if name := BUNDLED_ZONE if self._city.is_bundled else self._city.timezone:
            try:
                return ZoneInfo(name)
            except (KeyError, ValueError, TypeError, OSError):
                raise ZooError(f"The city {self._city.name!r} has the unknown time zone {name!r}.") from None
        if given.tzname(None) == "UTC":
            raise ZooError(
                f"The time zone of the city {self._city.name!r} is not known, so its hour cannot be told from UTC. "
                "Fit it with data.timezone=Europe/Lisbon, or give now.astimezone(ZoneInfo('Europe/Lisbon'))."
            )
        return given
