"""Where one day of a table of trips ends and the next begins: at a quiet hour, so that no peak is cut in two."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from zoo.arrays import Floats, Ints

Times = NDArray[np.datetime64]

DAY_MIN = 24 * 60
MINUTE, HOUR = np.timedelta64(1, "m"), np.timedelta64(1, "h")
# A day with under this share of a usual day's trips is a stray, such as the minutes before a file's first midnight.
THIN_DAY_SHARE = 0.1
# To spare so few trips a stray day of their own, or this share of a usual day's, no file's days leave the calendar.
FEW_STRAYS = 2.5
FEW_STRAYS_SHARE = 0.002
# An hour is quiet up to this share of the way from the quietest hour's requests to the busiest one's.
QUIET_SHARE = 0.25


class Span(NamedTuple):
    """A day, in minutes since the midnight that begins its date."""

    date: np.datetime64
    start_min: int
    end_min: int
    rows: slice  # of the table


@dataclass(frozen=True)
class DayHours:
    """Hours of the clock. The defaults give calendar days."""

    edge: int = 0  # at which the table's own days begin, and so a run of consecutive days begins and ends
    turn: int = 0  # at which one day of such a run gives way to the next

    def spans(self, times: Times) -> list[Span]:
        """The days of these ascending request times. Where the hours differ, a run's first or last day is longer."""
        dates, spans = dates_and_sizes(times, self.edge)[0], []
        is_followed = np.diff(dates) == np.timedelta64(1, "D")
        starts = 60 * np.where(np.append(False, is_followed), self.turn, self.edge)
        ends = 60 * np.where(np.append(is_followed, False), self.turn, self.edge) + DAY_MIN
        for date, start, end in zip(dates, starts.tolist(), ends.tolist(), strict=True):
            first, stop = times.searchsorted((date + np.array([start, end]) * MINUTE).astype(times.dtype)).tolist()
            if stop > first:
                spans.append(Span(date, start, end, slice(first, stop)))
        return spans


CALENDAR = DayHours()


def service_hours(times: Times) -> DayHours:
    """Of ascending request times. The table's own hour stays if it is quiet, as midnight is in most."""
    counts = _by_hour(times)[1]
    edge, load = _edge_hour(counts), _load(counts)
    chance = 3 * np.sqrt(load[edge] + load.min())
    is_quiet = load[edge] - load.min() <= max(QUIET_SHARE * np.ptp(load), chance)
    return DayHours(edge, edge if is_quiet else _quietest(load, np.arange(24)))


def dates_and_sizes(times: Times, hour: int = 0) -> tuple[Times, Ints]:
    """[days] those that begin at this hour and hold any of the ascending times, and how many."""
    dates, counts = _by_hour(times)
    sizes = _sizes(counts, hour)
    return dates[sizes > 0], sizes[sizes > 0]


def own_dates(times: Times) -> Times:
    """[days] the dates of a table's own days, which need not begin at midnight."""
    return dates_and_sizes(times, service_hours(times).edge)[0]


def _by_hour(times: Times) -> tuple[Times, Ints]:
    """[dates] from the eve of the first time on, and [dates, 24] the times in each hour."""
    first, last = times[[0, -1]].astype("datetime64[D]")
    dates = np.arange(first - 1, last + 1)
    marks = (dates[0] + np.arange(24 * len(dates) + 1) * HOUR).astype(times.dtype)
    return dates, np.diff(times.searchsorted(marks)).reshape(-1, 24)


def _sizes(counts: Ints, hour: int) -> Ints:  # [dates]
    return np.roll(counts, -hour).sum(axis=1)  # the eve is empty, so nothing comes round


def _edge_hour(counts: Ints) -> int:
    """That which cuts the table into the fewest days. A stray day counts in part, by its size."""
    sizes = np.array([_sizes(counts, hour) for hour in range(24)])
    usual = np.quantile(sizes[0][sizes[0] > 0], 0.5, method="higher")
    whole = max(THIN_DAY_SHARE * usual, FEW_STRAYS + 1)
    days = np.minimum(sizes / whole, 1).sum(axis=1)
    if (days[0] - days.min()) * whole <= max(FEW_STRAYS, FEW_STRAYS_SHARE * usual):
        return 0
    return _quietest(_load(counts), np.flatnonzero(np.isclose(days, days.min())))


def _load(counts: Ints) -> Floats:
    """[24] the requests within an hour of each full hour."""
    by_hour = counts.sum(axis=0, dtype=np.float64)
    return by_hour + np.roll(by_hour, 1)


def _quietest(load: Floats, hours: Ints) -> int:
    """Of several alike, as in the hours without service, the one that lies farthest from the demand."""
    nearness = np.cos(np.pi / 12 * (hours[:, None] - np.arange(24))) @ load
    return int(hours[np.lexsort((nearness, load[hours]))[0]])
