"""Tools for leaving rows out, and for putting the others in order."""

import re
from collections import Counter

import numpy as np

from zoo.earth import KM_PER_DEGREE, degrees_east
from zoo.trips.zones import in_bbox

CITY_REACH_KM = 100.0
_SAMPLE_ROWS = 20_000
_MOST_STRAYS = 0.05  # of a file; more than that are no accident
_REAL_DAY_ROWS = 100  # no wrong clock puts so many on one day, however busy the other days
_MONTHLY_NAME = re.compile(r"tripdata[a-z]*_(\d{4}-(?:0[1-9]|1[0-2]))\.[^/\\]*$")


class Sieve:
    """The rows still kept. A row that fails several checks is counted under the first."""

    def __init__(self, rows: int, dropped: Counter[str]) -> None:
        self.kept = np.ones(rows, dtype=bool)  # [rows]
        self.dropped = dropped

    def drop(self, reason: str, bad: np.ndarray) -> None:
        bad = bad & self.kept
        if count := int(np.count_nonzero(bad)):
            self.dropped[reason] += count
            self.kept &= ~bad

    def sample(self) -> np.ndarray:
        """Positions of kept rows, evenly spaced and few enough to take medians of at no cost."""
        step = np.count_nonzero(self.kept) // _SAMPLE_ROWS + 1
        rows = step * np.flatnonzero(self.kept[::step])
        return rows if len(rows) > _SAMPLE_ROWS / 4 else np.flatnonzero(self.kept)


def drop_stray_days(sieve: Sieve, times: np.ndarray, file_name: str) -> None:
    """Drop the odd rows that a wrong clock put outside the span of a file's real days."""
    if not sieve.kept.any():
        return
    day_of_row = times.view(np.int64) // 86_400_000_000
    day_of_row *= sieve.kept
    counts = np.bincount(day_of_row)
    counts[0] = 0
    days = np.flatnonzero(counts)
    stray = np.zeros(len(counts), dtype=bool)
    stray[days] = _stray_days(days, counts[days], file_name)
    if stray.any():
        sieve.drop("stray date", stray[day_of_row])


def _stray_days(days: np.ndarray, counts: np.ndarray, file_name: str) -> np.ndarray:
    """[days] Which of the sorted `days` (counted from 1970), with `counts` rows each, are strays."""
    total = counts.sum()
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    if named := _MONTHLY_NAME.search(file_name):
        outside = months != np.datetime64(named[1])
        if counts[outside].sum() < total / 2:
            return outside
    ranked = np.sort(counts)
    usual = ranked[np.searchsorted(ranked.cumsum(), total / 2)]  # the size of the median row's day
    full = days[counts >= min(0.02 * usual, _REAL_DAY_ROWS)]
    stray = (days < full[0]) | (days > full[-1])
    spell = np.cumsum(np.diff(days, prepend=days[0]) > 31)  # days with no month-long break between them
    stray |= np.bincount(spell, counts)[spell] < min(usual / 2, 0.1 * usual + 3)
    outside = months != months[counts.argmax()]
    if counts[outside].sum() <= _MOST_STRAYS * total:  # a monthly file under another name
        stray |= outside & (counts < min(usual / 2, 3))
    return stray & (counts[stray].sum() <= _MOST_STRAYS * total)


def middle_of(sieve: Sieve, lat: np.ndarray, lon: np.ndarray) -> tuple[float, float]:
    rows = sieve.sample()
    return float(np.quantile(lat[rows], 0.5, method="lower")), float(np.quantile(lon[rows], 0.5, method="lower"))


def is_near(point: tuple[float, float], centre: tuple[float, float]) -> bool:
    return bool(in_bbox(np.array(point[0]), np.array(point[1]), reach_of(centre)))


def reach_of(centre: tuple[float, float]) -> tuple[float, ...]:
    lat, lon = centre
    north = CITY_REACH_KM / KM_PER_DEGREE
    east = north / abs(np.cos(np.radians(lat)))
    return float(degrees_east(lon, east)), lat - north, float(degrees_east(lon, -east)), lat + north


def time_order(times: np.ndarray, kept: np.ndarray | None = None) -> np.ndarray:
    """Positions of the kept rows by time, ties in their present order."""
    rows = np.arange(len(times)) if kept is None else np.flatnonzero(kept)
    keys = times.view(np.int64)[rows]
    if np.all(keys[1:] >= keys[:-1]):
        return rows
    # Sorting plain integers is several times quicker than a stable argsort, so each row rides in its time's low bits.
    row_bits = len(times).bit_length()
    keys -= keys.min()
    lost_bits = max(0, int(keys.max()).bit_length() + row_bits - 63)
    loses_some = lost_bits and np.bitwise_or.reduce(keys) % (1 << lost_bits)  # whole seconds end in six zero bits
    keys >>= lost_bits
    keys <<= row_bits
    keys |= rows
    keys.sort()
    keys &= (1 << row_bits) - 1
    return keys[np.argsort(times.view(np.int64)[keys], kind="stable")] if loses_some else keys  # all but sorted: quick
