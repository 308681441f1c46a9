"""From a log of GPS fixes to what the fleet did: its trips, its shifts, and where it stood idle."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from zoo.earth import KM_PER_DEGREE, degrees_east
from zoo.errors import ZooError
from zoo.trips import checks, zones
from zoo.trips.cleaning import Sieve, time_order
from zoo.trips.files import Source
from zoo.trips.layouts import ENDS, FIX_COLUMNS
from zoo.trips.loading import load
from zoo.trips.options import Options, refuse_unused
from zoo.trips.rows import FILTERED, PICKUP_STANDS_IN, Rows

SHIFT_GAP = np.timedelta64(30, "m")  # a longer silence ends a shift
TRIP_GAP = np.timedelta64(10, "m")  # a longer silence could hide a drop-off or a pick-up
SHORTEST_TRIP, LONGEST_TRIP = np.timedelta64(1, "m"), np.timedelta64(3, "h")
_JITTER_KM = 0.5  # a smaller jump is never called wild, however quick
_LONGEST_WILD_RUN = 5  # fixes
_MOST_WILD = 0.1  # of a log's fixes


@dataclass(frozen=True)
class GpsLog:
    """What a fleet did, in local time. `trips.attrs["dropped"]` counts both the fixes and the trips left out."""

    trips: pd.DataFrame  # as from read_trips, with vehicle_id (null if unserved), pickup_time, dropoff_time and km
    shifts: pd.DataFrame  # vehicle_id, start, end; sorted by vehicle, then time
    idle: pd.DataFrame  # vehicle_id, time, lat, lon, km (to the next fix): those shifts' vacant fixes, sorted likewise


@dataclass(frozen=True)
class _Track:
    """Fixes sorted by vehicle, then time. Every array is [fixes]."""

    vehicle: np.ndarray  # position in the sorted ids
    time: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    occupied: np.ndarray

    def take(self, rows: np.ndarray) -> "_Track":
        return _Track(*(column[rows] for column in vars(self).values()))

    def follows_silence(self, gap: np.timedelta64) -> np.ndarray:
        """[fixes + 1] Whether a fix is its vehicle's first, or its first for longer than `gap`. Ends with True."""
        return np.r_[True, (np.diff(self.vehicle) != 0) | (np.diff(self.time) > gap), True]

    def km(self, before: np.ndarray | slice, after: np.ndarray | slice) -> np.ndarray:
        east = degrees_east(self.lon[after], self.lon[before]) * np.cos(np.radians(self.lat[0]))
        return KM_PER_DEGREE * np.hypot(self.lat[after] - self.lat[before], east)

    def too_fast(self, before: np.ndarray | slice, after: np.ndarray | slice) -> np.ndarray:
        hours = (self.time[after] - self.time[before]) / np.timedelta64(1, "h")
        return self.km(before, after) > np.maximum(_JITTER_KM, checks.TOP_SPEED_KMH * hours)


def rebuild(fixes: Rows, orders: Source | None, options: Options) -> GpsLog:
    """`fixes` were read past the user's filters, which apply here, once trips and shifts have been seen whole."""
    if not fixes.is_gps:
        raise ZooError(f"{fixes.name} holds trips. A GPS log has {', '.join(FIX_COLUMNS)}. Found: {fixes.found}.")
    if orders is None and not {"occupied", "order_id"} & set(fixes.columns):
        raise ZooError(
            f"{fixes.name} is a GPS log with no occupied column. Name it or an order_id with data.columns, or give an "
            f"orders file with data=gps data.orders=FILE. Columns found: {fixes.found}."
        )
    trips = None if orders is None else _load_orders(orders, fixes, options)
    refuse_unused(options, fixes.used | (set() if trips is None else trips.used))
    if trips is None and "occupied" not in fixes.columns:
        trips = _trips_from_order_ids(fixes)
    track, ids = _clean_track(fixes, needs_flag=trips is None)
    if trips is None:
        trips = _trips_from_flags(track, ids, fixes)
        shifts = _shifts(track.vehicle, track.time, track.time)
    else:
        track, shifts = _apply_orders(track, ids, trips)
    step_km = _step_km(track)
    trips.columns["km"] = pd.Series(_trip_km(track, step_km, ids, trips), copy=False)
    if orders is None:
        checks.run(checks.REBUILT, trips, options)
    trips.estimated = fixes.estimated + trips.estimated
    trips.sieve.dropped.update({f"GPS fixes: {reason}": count for reason, count in fixes.sieve.dropped.items()})

    trips.sieve.drop(FILTERED, ~_is_wanted(trips["request_time"], trips.places(), options))
    trips.require_some(trips.sieve.kept.any(), "trips")
    is_wanted = _is_wanted(track.time, [(track.lat, track.lon)], options)
    if options.bbox or options.borough:  # time worked elsewhere would swell this area's fleet
        shifts = _shifts_in_area(track.take(is_wanted), ids, trips)
    shifts[["start", "end"]] = shifts[["start", "end"]].clip(options.start, options.stop)
    shifts = shifts[shifts["end"] > shifts["start"]].reset_index(drop=True)
    is_idle = ~track.occupied & is_wanted
    vehicle, start, end = (column.to_numpy() for _, column in shifts.items())
    is_idle &= _within(track, vehicle, start, end, closed=True)
    idle = track.take(is_idle)
    idle_columns = {"time": idle.time, "lat": idle.lat, "lon": idle.lon, "km": step_km[is_idle]}
    return GpsLog(
        trips.to_trips(),
        shifts.assign(vehicle_id=ids.take(shifts["vehicle_id"])),
        pd.DataFrame({"vehicle_id": ids.take(idle.vehicle), **idle_columns}, copy=False),
    )


def _step_km(track: _Track) -> np.ndarray:
    """[fixes] The straight line to the vehicle's next fix; 0 across a break between shifts or an impossible jump."""
    before, after = slice(-1), slice(1, None)
    km = np.zeros(len(track.time), dtype=np.float32)
    km[:-1] = track.km(before, after)
    km[:-1][track.follows_silence(SHIFT_GAP)[1:-1] | track.too_fast(before, after)] = 0
    return km


def _trip_km(track: _Track, step_km: np.ndarray, ids: pd.Index, trips: Rows) -> np.ndarray:
    """[trips] The steps from the fixes made during each trip, so that a step is either a trip's or idle, never both."""
    vehicle = ids.get_indexer(trips.columns["vehicle_id"])
    start, end = trips["pickup_time"], trips["dropoff_time"]
    rows = np.flatnonzero(trips.sieve.kept & (vehicle >= 0) & (end > start))
    first, after = _fixes_between(track, vehicle[rows], start[rows], end[rows], closed=False)
    silences = np.cumsum(track.follows_silence(TRIP_GAP), dtype=np.int32)
    is_seen = (after > first) & (silences[after] == silences[first])
    rows, first, after = rows[is_seen], first[is_seen], after[is_seen]
    odometer = np.r_[0, np.cumsum(step_km, dtype=np.float64)]
    km = np.full(len(vehicle), np.nan, dtype=np.float32)
    km[rows] = np.where(track.time[first] - start[rows] <= TRIP_GAP, odometer[after] - odometer[first], np.nan)
    return km


def _is_wanted(times: np.ndarray, places: list[tuple[np.ndarray, np.ndarray]], options: Options) -> np.ndarray:
    wanted = np.ones(len(times), dtype=bool)
    if options.start is not None:
        wanted &= times >= options.start.to_datetime64()
    if options.stop is not None:
        wanted &= times < options.stop.to_datetime64()
    for lat, lon in places:
        if options.bbox:
            wanted &= zones.in_bbox(lat, lon, options.bbox)
        if options.borough:
            wanted &= zones.in_borough(lat, lon, options.borough)
    return wanted


def _clean_track(fixes: Rows, needs_flag: bool) -> tuple[_Track, pd.Index]:
    vehicle, ids = pd.factorize(fixes.columns["vehicle_id"], sort=True)
    occupied = fixes["occupied"] if "occupied" in fixes.columns else np.zeros(len(vehicle), dtype=bool)
    fixes.sieve.drop("no vehicle", vehicle < 0)
    if needs_flag:
        fixes.sieve.drop("occupancy unknown", np.isnan(occupied))
    if fixes.zone:  # two hours share these local times, and their fixes would interleave
        clocks = pd.DatetimeIndex(fixes["time"]).tz_localize(fixes.zone, ambiguous="NaT", nonexistent="shift_forward")
        fixes.sieve.drop("in the hour that the clocks repeat", clocks.isna())
    fixes.require_some(fixes.sieve.kept.any())
    track = _Track(vehicle, fixes["time"], fixes["lat"], fixes["lon"], occupied > 0)
    fixes.columns.clear()
    track = track.take(time_order(_timeline(track.vehicle, track.time, track.time[fixes.sieve.kept]), fixes.sieve.kept))

    def without(reason: str, bad: np.ndarray) -> _Track:
        fixes.sieve.dropped += Counter({reason: int(bad.sum())})
        fixes.require_some(not bad.all())
        return track.take(~bad) if bad.any() else track

    track = without("repeated time", ~track.follows_silence(np.timedelta64(0, "s"))[:-1])
    is_wild = _wild_fixes(track)
    if (wild := np.count_nonzero(is_wild)) > max(50, _MOST_WILD * len(is_wild)):
        raise ZooError(
            f"{fixes.name}: {wild:,} fixes lie where their vehicle could not have got to in time, as when several "
            f"vehicles share one vehicle_id. Give each its own. Columns found: {fixes.found}."
        )
    track = without("wild jump", is_wild)
    for _ in range(2):  # dropping a wild run joins the good runs round it, which can show up another
        track = without("wild jump", _wild_fixes(track))
    return track, ids


def _timeline(vehicle: np.ndarray, time: np.ndarray, span: np.ndarray) -> np.ndarray:
    """Integers that sort by vehicle, then time: the vehicles' copies of the span of `span`, laid end to end."""
    first, last = span.min() - SHIFT_GAP, span.max() + SHIFT_GAP
    millisecond = np.timedelta64(1, "ms")
    return vehicle * ((last - first) // millisecond + 1) + (time - first).view(np.int64) // 1000


def _wild_fixes(track: _Track) -> np.ndarray:
    """Short runs of fixes that no car could reach from, or leave for, the longer runs on either side."""
    silence = track.follows_silence(TRIP_GAP)
    jump = np.r_[False, track.too_fast(slice(-1), slice(1, None)), False] & ~silence
    bounds = np.flatnonzero(jump | silence)
    length = np.diff(bounds)
    jumps_in, jumps_out = jump[bounds[:-1]], jump[bounds[1:]]
    outvoted = (~jumps_in | (length <= np.roll(length, 1))) & (~jumps_out | (length <= np.roll(length, -1)))
    return np.repeat((jumps_in | jumps_out) & outvoted & (length <= _LONGEST_WILD_RUN), length)


def _trips_from_flags(track: _Track, ids: pd.Index, fixes: Rows) -> Rows:
    """A trip runs from a vehicle's first occupied fix to its next vacant one."""
    is_new_vehicle = np.diff(track.vehicle, prepend=-1, append=-1) != 0
    continues = np.r_[False, track.occupied] & np.r_[track.occupied, False] & ~is_new_vehicle
    first = np.flatnonzero(track.occupied & ~continues[:-1])
    after = np.flatnonzero(track.occupied & ~continues[1:]) + 1
    silences = np.r_[0, np.cumsum(track.follows_silence(TRIP_GAP))]
    sieve = Sieve(len(first), Counter())
    sieve.drop("trip's start or end not logged", is_new_vehicle[first] | is_new_vehicle[after])
    sieve.drop("gap in the log during the trip", silences[after + 1] > silences[first + 1])
    stood_still = track.km(first - 1, first) <= _JITTER_KM  # as in an airport queue with the engine off
    sieve.drop("trip began in a gap in the log", (silences[first + 1] > silences[first]) & ~stood_still)
    after = np.minimum(after, len(track.time) - 1)
    return _trips_between(track, first, after, {"vehicle_id": ids.take(track.vehicle[first])}, sieve, fixes)


def _trips_from_order_ids(fixes: Rows) -> Rows:
    """A trip runs from an order's first fix to its last. Each order is a track of its own, since riders may share."""
    pairs = pd.DataFrame({name: fixes.columns[name] for name in ("vehicle_id", "order_id")})
    by_order = pairs.groupby(list(pairs), sort=False, as_index=False)
    sieve = Sieve(len(pairs), Counter())
    sieve.kept &= fixes.sieve.kept
    columns = fixes.columns | {"vehicle_id": by_order.ngroup()}  # null where either id is
    track, groups = _clean_track(replace(fixes, columns=columns, sieve=sieve), needs_flag=False)
    bounds = np.flatnonzero(track.follows_silence(LONGEST_TRIP))  # an id may be used again on another day
    first, last = bounds[:-1], bounds[1:] - 1
    ids = by_order.size().take(groups.to_numpy(np.int64)[track.vehicle[first]])
    return _trips_between(
        track, first, last, {name: ids[name].array for name in pairs}, Sieve(len(first), Counter()), fixes
    )


def _trips_between(
    track: _Track, first: np.ndarray, after: np.ndarray, ids: dict[str, Any], sieve: Sieve, fixes: Rows
) -> Rows:
    """[trips] `first` and `after` are the fixes at which riders got in and out."""
    duration = track.time[after] - track.time[first]
    sieve.drop("trip under a minute", duration < SHORTEST_TRIP)
    sieve.drop("trip over three hours", duration > LONGEST_TRIP)
    sieve.drop("trip too fast", track.too_fast(first, after))
    columns = {"request_time": track.time[first], "pickup_time": track.time[first], "dropoff_time": track.time[after]}
    for end, rows in zip(ENDS, (first, after), strict=True):
        columns |= {f"{end}_lat": track.lat[rows], f"{end}_lon": track.lon[rows]}
    series = {name: pd.Series(values) for name, values in (columns | ids).items()}
    notes = ["Trips are rebuilt from the GPS log, which shows no unserved order.", PICKUP_STANDS_IN]
    return Rows(fixes.name, fixes.found, series, sieve, notes, zone=fixes.zone, timezone=fixes.timezone)


def _load_orders(source: Source, fixes: Rows, options: Options) -> Rows:
    """Orders, with ids of the log's type. Those outside the filters are read too: they keep their vehicles busy."""
    start = options.start and options.start - LONGEST_TRIP
    orders = load(source, replace(options, header=None, start=start, borough=None, bbox=None))
    orders.place_zones()
    missing = [name for name in ("vehicle_id", "dropoff_time") if name not in orders.columns]
    if missing:
        raise ZooError(f"The orders file {orders.name} needs {' and '.join(missing)}. Columns found: {orders.found}.")
    is_served = orders.columns["vehicle_id"].notna()
    recorded = orders.columns.get("pickup_time", orders.columns["request_time"].where(is_served))
    orders.columns["pickup_time"] = recorded.mask(is_served & recorded.isna(), orders.columns["request_time"])
    if any(rows.columns["vehicle_id"].dtype.kind != "i" for rows in (orders, fixes)):
        for rows in (orders, fixes):
            rows.columns["vehicle_id"] = rows.columns["vehicle_id"].astype("string")
    orders.sieve.drop("served with no drop-off time", is_served.to_numpy() & np.isnat(orders["dropoff_time"]))
    return orders


def _apply_orders(track: _Track, ids: pd.Index, orders: Rows) -> tuple[_Track, pd.DataFrame]:
    """Mark the fixes made during an order as occupied. An order also counts as time on shift, fixes or none."""
    vehicle = ids.get_indexer(orders.columns["vehicle_id"])
    if (vehicle < 0).all():
        raise ZooError(f"No vehicle_id in {orders.name} is in the GPS log, whose ids look like {ids[0]}.")
    start, end = orders["pickup_time"], orders["dropoff_time"]
    overlaps_log = (end >= track.time.min()) & (start <= track.time.max())
    plausible = orders.sieve.kept | (end - start <= LONGEST_TRIP)  # one with bad coordinates was still driven
    driven = (vehicle >= 0) & (end >= start) & overlaps_log & plausible
    vehicle, start, end = vehicle[driven], start[driven], end[driven]
    track = replace(track, occupied=track.occupied | _within(track, vehicle, start, end, closed=False))
    return track, _shifts(np.r_[track.vehicle, vehicle], np.r_[track.time, start], np.r_[track.time, end])


def _fixes_between(
    track: _Track, vehicle: np.ndarray, start: np.ndarray, end: np.ndarray, closed: bool
) -> tuple[np.ndarray, np.ndarray]:
    """[intervals] The position of each interval's first fix, and the one past its last. Its end counts if `closed`."""
    span = np.r_[track.time.min(), track.time.max(), start, end]
    fixes = _timeline(track.vehicle, track.time, span)
    opened = np.searchsorted(fixes, _timeline(vehicle, start, span))
    return opened, np.searchsorted(fixes, _timeline(vehicle, end, span), "right" if closed else "left")


def _within(track: _Track, vehicle: np.ndarray, start: np.ndarray, end: np.ndarray, closed: bool) -> np.ndarray:
    """[fixes] Whether each fix is inside one of its vehicle's intervals."""
    opened, shut = _fixes_between(track, vehicle, start, end, closed)
    size = len(track.time) + 1
    return np.cumsum(np.bincount(opened, minlength=size) - np.bincount(shut, minlength=size))[:-1] > 0


def _shifts_in_area(inside: _Track, ids: pd.Index, trips: Rows) -> pd.DataFrame:
    """From the fixes and the trips that the filters keep."""
    vehicle = ids.get_indexer(trips.columns["vehicle_id"])
    driven = trips.sieve.kept & (vehicle >= 0)
    trips.require_some(len(inside.time) > 0 or driven.any(), "trips by logged vehicles")
    start, end = (np.r_[inside.time, trips[name][driven]] for name in ("pickup_time", "dropoff_time"))
    return _shifts(np.r_[inside.vehicle, vehicle[driven]], start, end)


def _shifts(vehicle: np.ndarray, start: np.ndarray, end: np.ndarray) -> pd.DataFrame:
    """Merge each vehicle's signs of life, instants or intervals, across silences of up to SHIFT_GAP."""
    span = np.array([start.min(), end.max()])
    order = time_order(_timeline(vehicle, start, span))
    vehicle, start, end = vehicle[order], start[order], end[order]
    silence = _timeline(vehicle, start, span)[1:] - np.maximum.accumulate(_timeline(vehicle, end, span))[:-1]
    first = np.flatnonzero(np.r_[True, silence > SHIFT_GAP / np.timedelta64(1, "ms")])
    return pd.DataFrame({"vehicle_id": vehicle[first], "start": start[first], "end": np.maximum.reduceat(end, first)})
