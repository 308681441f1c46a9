"""The plausibility checks between reading and simulating. Each ends in a refusal, a counted repair or a note.

`CHECKS`, at the end, lists them in the order in which they run.
"""

import datetime as dt
import re
from collections.abc import Callable
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from zoo.earth import degrees_east, straight_km
from zoo.errors import ZooError
from zoo.trips import cleaning, zones
from zoo.trips.layouts import MILESTONES, TIMES, ZONES
from zoo.trips.options import Options
from zoo.trips.outcomes import EARLIEST, misplaced_milestones, repeated_requests, unserved_orders
from zoo.trips.repeats import find_repeats
from zoo.trips.rows import FILTERED, Rows
from zoo.trips.undated import NAME_THE_UNIT
from zoo.trips.values import NAME_THE_CODES, needs_timezone
from zoo.trips.vehicles import under_shared_ids

EACH_FILE, ALL_FILES, REBUILT = "each file", "all files together", "trips rebuilt from a GPS log"
TOP_SPEED_KMH = 200.0
MOST_PASSENGERS = 20
BOOKED_LEAD_MIN = 10
_MINUTE, _HOUR, _DAY = (np.timedelta64(1, unit) for unit in ("m", "h", "D"))
_WALKING_KMH = 3.0  # in a straight line
_HOURS_1_TO_12 = "hours run only from 1 to 12, as on a 12-hour clock that has lost its AM and PM"
_NIGHT = slice(2, 7)  # the hours in which a city is at its quietest


def run(stage: str, rows: Rows, options: Options) -> None:
    for check, stages, needs in CHECKS:
        if stage in stages and set(needs.split()) <= set(rows.columns) and rows.sieve.kept.any():
            check(rows, options)


# The clock


def twelve_hour_clock(rows: Rows, options: Options) -> None:
    """A morning's extract looks the same, so `clock` lets it pass, unless rides end half a day before they begin."""
    sample = rows.sieve.sample()
    times = np.concatenate([rows[name][sample] for name in TIMES if name in rows.used & set(rows.columns)])
    times = times[times >= EARLIEST]
    if len(sample) < 30 or not len(times):
        return
    hours = pd.DatetimeIndex(times).tz_localize(rows.zone, ambiguous="NaT", nonexistent="NaT")
    hours = (hours.tz_convert(None) if rows.zone else hours).hour  # as they were written
    if (hours.min(), hours.max()) != (1, 12):
        return
    wraps = "dropoff_time" in rows.used and (rows["dropoff_time"][sample] < rows.times[sample] - 9 * _HOUR).any()
    if wraps or not options.clock:
        morning = "" if wraps else f" If they are right, set data.clock={'utc' if rows.zone else 'local'}."
        raise ZooError(f"{rows.name}: its {_HOURS_1_TO_12}. Export them on a 24-hour clock.{morning}")
    rows.estimated.append(f"Warning: the {_HOURS_1_TO_12}.")


def unit_of_counts(rows: Rows, options: Options) -> None:
    """Taken for seconds, a week of minutes fills the first three hours of a day, and a year of days six minutes."""
    if options.time_unit or "time_unit" not in rows.used:
        return
    sample = rows.sieve.sample()
    times = rows.times[sample]
    first_midnight = times.min().astype("datetime64[D]")
    since_midnight = times - (first_midnight if options.date else times.astype("datetime64[D]"))
    is_short = np.mean(since_midnight < 3 * _HOUR) > 0.99 or (len(times) >= 30 and np.ptp(times) < 7 * _MINUTE)
    if is_short and "dropoff_time" in rows.used & set(rows.columns):  # as minutes, such rides would last for hours
        is_short = np.mean(rows["dropoff_time"][sample] - times > 3 * _MINUTE) < 0.5
    if is_short:
        first, last = (f"{pd.Timestamp(time):%H:%M}" for time in first_midnight + np.sort(since_midnight)[[0, -1]])
        raise ZooError(
            f"{rows.name} has numbers for times, which as seconds run only from {first} to {last}. {NAME_THE_UNIT}"
        )


def booked_ahead(rows: Rows, options: Options) -> None:
    """Demand arises at the request, but never after the pick-up nor long before it."""
    request, pickup = rows["request_time"], rows["pickup_time"]
    wait = pickup - request
    sample = wait[rows.sieve.sample()]
    over_15, over_30, over_120 = (np.mean(sample > minutes * _MINUTE) for minutes in (15, 30, 120))
    # A slow service's long waits are the tail of its others. Bookings lie apart from those, or spread over hours.
    is_mostly_booked = over_30 > 0.25 and (over_15 - over_30 < over_30 / 4 or over_120 > 0.1)
    is_booked = wait > (30 * _MINUTE if is_mostly_booked else 2 * _HOUR)  # on a bad night, some do wait over an hour
    request = np.fmin(request, pickup)
    note = f"Trips that were booked ahead count as requested {BOOKED_LEAD_MIN} minutes before their pick-up: {{}}."
    if rows.note_count(is_booked, note):
        request[is_booked] = pickup[is_booked] - BOOKED_LEAD_MIN * _MINUTE
        for name in set(MILESTONES) & set(rows.columns):
            rows.overwrite(name, is_booked, pd.NaT)
    rows.columns["request_time"] = pd.Series(request, copy=False)
    if options.start is not None:  # the query let through any trip with either time among the chosen dates
        rows.sieve.drop(FILTERED, request < options.start.to_datetime64())
    if options.stop is not None:
        rows.sieve.drop(FILTERED, request >= options.stop.to_datetime64())


def missing_times(rows: Rows, options: Options) -> None:
    rows.sieve.drop("missing or unreadable time", np.isnat(rows.times))


def impossible_years(rows: Rows, options: Options) -> None:
    sample = np.sort(rows.times[rows.sieve.sample()])
    middle, latest = sample[(len(sample) - 1) // 2], np.datetime64(dt.date.today()) + 366 * _DAY
    if sample[0] > latest and middle < np.datetime64("2060"):  # a forecast or a simulation, set in the future
        latest = middle + 366 * _DAY
    rows.sieve.drop("impossible year", (rows.times < EARLIEST) | (rows.times > latest))
    for name in {"pickup_time", "dropoff_time"} & set(rows.columns):
        rows.sieve.drop("impossible year", rows[name] > latest)


def stray_days(rows: Rows, options: Options) -> None:
    cleaning.drop_stray_days(rows.sieve, rows.times, rows.name)


def ends_before_start(rows: Rows, options: Options) -> None:
    for start in {"request_time", "pickup_time"} & set(rows.columns):
        rows.sieve.drop("drop-off before pick-up", rows["dropoff_time"] < rows[start])


def dates_alone(rows: Rows, options: Options) -> None:
    clocks = [pd.DatetimeIndex(rows.times[rows.sieve.sample()])]
    if rows.rounded_minutes and clocks[0].nunique() == 1:  # the first rows of a file known to be rounded
        return
    if rows.zone:  # midnight in UTC is another hour here
        clocks.append(clocks[0].tz_localize(rows.zone, ambiguous="NaT", nonexistent="NaT").tz_convert(None))
    if len(clocks[0]) > 2 and any(np.mean(clock == clock.normalize()) > 0.95 for clock in clocks):
        raise ZooError(f"{rows.name} has dates without a time of day: its times all say 00:00:00.")


def _rounding_of(times: np.ndarray) -> int:
    """The minutes of which nearly all the known times are multiples, or 0."""
    known = times[~np.isnat(times)].view(np.int64)
    steps = (60, 30, 20, 15, 10, 5) if len(known) else ()
    return next((minutes for minutes in steps if np.mean(known % (60_000_000 * minutes) == 0) > 0.95), 0)


def rounded_dropoffs(rows: Rows, options: Options) -> None:
    """Such a ride seems to take no time, or a whole step. One that was worked out from a duration is not rounded."""
    dropoff = rows["dropoff_time"][rows.sieve.sample()]
    if "dropoff_time" not in rows.used or np.count_nonzero(~np.isnat(dropoff)) < 20:
        return
    if (step := _rounding_of(dropoff)) < 10:
        return
    finding = f"rounded to {step} minutes, and give no durations. A column of those goes in data.columns as seconds."
    if options.has_orders_file:  # they would have to tell which fixes had a rider aboard
        raise ZooError(f"The drop-off times of {rows.name} are {finding}")
    rows.overwrite("dropoff_time", rows.sieve.kept, pd.NaT)
    rows.estimated.append(f"Drop-off times are {finding}")


def rounded_times(rows: Rows, options: Options) -> None:
    """Rounding makes crowds that were never there, and crowds flatter any policy that chooses among orders."""
    times, count = rows.times[rows.sieve.sample()], np.count_nonzero(rows.sieve.kept)
    step = _rounding_of(times)
    if not step or rows.rounded_minutes or count < 30 or not 1 < len(np.unique(times)) < 0.9 * count:
        return
    rows.rounded_minutes = step
    rows.estimated.append(f"Times are rounded to {step} minutes, and spread either side when simulated.")


def quietest_hour(rows: Rows, options: Options) -> None:
    times = rows.times[rows.sieve.sample()]
    if len(times) < 100 or np.ptp(times) < 22 * _HOUR or any(_HOURS_1_TO_12 in note for note in rows.estimated):
        return
    by_hour = np.bincount(times.astype("datetime64[h]").view(np.int64) % 24, minlength=24)
    around = by_hour + np.roll(by_hour, 1) + np.roll(by_hour, -1)  # [24] three hours, to steady a small file
    night = around[_NIGHT].min()
    if night - around.min() > max(0.2 * night, 4 * np.sqrt(night)):
        advice = "set data.clock=local" if rows.zone else "set data.timezone and data.clock=utc"
        rows.estimated.append(
            f"Warning: the quietest hour is {around.argmin():02}:00, outside the night, so the clock may be wrong. "
            f"If the file's times are {'local already' if rows.zone else 'in UTC'}, {advice}."
        )


# The place


def unknown_zones(rows: Rows, options: Options) -> None:
    for name in ZONES:
        rows.sieve.drop("unknown zone", rows[name] == 0)


def missing_places(rows: Rows, options: Options) -> None:
    for lat, lon in rows.places():
        rows.sieve.drop("missing coordinates", ~(np.isfinite(lat) & np.isfinite(lon)))
        rows.sieve.drop("coordinates 0,0", (lat == 0) & (lon == 0))


def not_degrees(rows: Rows, options: Options) -> None:
    """Metres, or kilometres on a model's grid. Swapping a city's axes makes neither it nor its trips any wider."""
    if rows.has_zones:
        return
    sample = rows.sieve.sample()
    places = [(lat[sample], lon[sample]) for lat, lon in rows.places()]
    middles = [cleaning.middle_of(rows.sieve, lat, lon) for lat, lon in rows.places()]

    def typical_degrees(one: tuple[ArrayLike, ArrayLike], other: tuple[ArrayLike, ArrayLike]) -> float:
        return float(np.median(np.hypot(np.subtract(one[0], other[0]), degrees_east(one[1], other[1]))))

    width = max(map(typical_degrees, places, middles))
    if rows.is_gps:
        is_too_wide = width > 1 and not options.bbox
    else:
        is_too_wide = width > 0.5 and typical_degrees(*places) > 1 and not _typical_ride(rows)[1] < TOP_SPEED_KMH
    for lat, lon in middles:
        where = f"its middle is at latitude {lat:.2f}, longitude {lon:.2f}"
        advice = f"Convert a grid or a projection to latitude and longitude. Columns found: {rows.found}."
        if max(abs(lat), abs(lon)) > 181:
            raise ZooError(f"{rows.name} has coordinates that are not degrees: {where}. {advice}")
        if is_too_wide or np.hypot(lat, lon) < 3:
            doubt = f"and half of its places are over {width:.1f} degrees from there" if is_too_wide else "in the sea"
            raise ZooError(f"{rows.name} has coordinates that may not be degrees: {where}, {doubt}. {advice}")


def swapped_places(rows: Rows, options: Options) -> None:
    middles = [cleaning.middle_of(rows.sieve, lat, lon) for lat, lon in rows.places()]
    for lat, lon in middles:
        where = f"its middle is at latitude {lat:.2f}, longitude {lon:.2f}. Columns found: {rows.found}."
        city = rows.layout.centre or middles[0]
        if not -60 < lat < 80:
            raise ZooError(f"{rows.name} has latitude and longitude swapped, or they may not be degrees: {where}")
        if not cleaning.is_near((lat, lon), city) and cleaning.is_near((lon, lat), city):
            raise ZooError(f"{rows.name} has latitude and longitude swapped: {where}")
        if named := _cities_of_zones().get(zone := options.timezone or rows.zone or ""):
            # A zone spans a country, and Alexandria is Cairo swapped, so only a long way counts.
            as_written, swapped = straight_km(*named, lat, lon), straight_km(*named, lon, lat)
            if as_written > max(1000, 4 * swapped):
                raise ZooError(f"{rows.name} has latitude and longitude swapped, to judge by {zone}: {where}")


@cache
def _cities_of_zones() -> dict[str, tuple[float, float]]:
    """Latitude and longitude of the city that each time zone is named after."""
    table = files("tzdata").joinpath("zoneinfo/zone.tab").read_text(encoding="utf-8")
    found = re.findall(r"(?m)^\w\w\t([+-]\d\d)(\d\d)\d*([+-]\d{3})(\d\d)\d*\t(\S+)", table)
    return {
        zone: (int(lat) + int(lat[0] + lat_minutes) / 60, int(lon) + int(lon[0] + lon_minutes) / 60)
        for lat, lat_minutes, lon, lon_minutes, zone in found
    }


def another_city(rows: Rows, options: Options) -> None:
    """Another city's trips under New York's column names are not on New York's clock."""
    centre = rows.layout.centre if rows.zone and not options.timezone else None
    if centre and not cleaning.is_near(cleaning.middle_of(rows.sieve, *rows.places()[0]), centre):
        raise needs_timezone(rows.name)


def outside_borough(rows: Rows, options: Options) -> None:
    if options.borough:
        for lat, lon in rows.places():
            rows.sieve.drop(FILTERED, ~zones.in_borough(lat, lon, options.borough))


def far_places(rows: Rows, options: Options) -> None:
    if rows.has_zones:
        return
    reach = cleaning.reach_of(cleaning.middle_of(rows.sieve, *rows.places()[0]))
    for lat, lon in rows.places():
        rows.sieve.drop("far from the rest", ~zones.in_bbox(lat, lon, reach))


# Speed


def _typical_ride(rows: Rows) -> tuple[float, float]:
    """The median minutes, and km/h in a straight line, of the rides that went somewhere. NaN if too few show them."""
    if "dropoff_time" not in rows.columns:
        return np.nan, np.nan
    sample = rows.sieve.sample()
    start = rows["pickup_time" if "pickup_time" in rows.columns else "request_time"][sample]
    hours = (rows["dropoff_time"][sample] - start) / _HOUR
    km = straight_km(*(axis[sample] for place in rows.places() for axis in place))
    moved = (hours > 0) & (km > 0.5)
    if np.count_nonzero(moved) < 5:
        return np.nan, np.nan
    return 60 * float(np.median(hours[moved])), float(np.median(km[moved] / hours[moved]))


def impossible_speed(rows: Rows, options: Options) -> None:
    """Durations in the wrong unit, a drop-off on another clock, or a column that is not the drop-off."""
    minutes, kmh = _typical_ride(rows)
    if kmh > TOP_SPEED_KMH or minutes > 180 or (minutes > 45 and kmh < _WALKING_KMH):
        advice = "Check the drop-off times and their zone; a duration is in seconds."
        if {"time_unit", "dropoff_time"} <= rows.used:
            advice = f"Its times are numbers. {NAME_THE_UNIT}"
        raise ZooError(f"{rows.name}: the typical trip takes {minutes:,.1f} minutes, at {kmh:,.1f} km/h. {advice}")


# Fares, passengers and codes


def absurd_fares(rows: Rows, options: Options) -> None:
    """A fare far above the dear ones is a slip. The fewer the trips, the sooner one such fare decides a comparison."""
    prices = rows["price"][rows.sieve.sample()]
    prices = prices[prices > 0]
    if len(prices) < 8:
        return
    usual, dear = np.quantile(prices, [0.5, 0.9], method="lower")
    limit = np.clip(0.01 * usual * np.count_nonzero(rows.sieve.kept), 30 * dear, 200 * dear)
    is_absurd = rows["price"] > limit
    if rows.note_count(is_absurd, "Absurd fares, over 30 times a dear trip's, are priced by the tariff instead: {}."):
        rows.overwrite("price", is_absurd, np.nan)


def absurd_passengers(rows: Rows, options: Options) -> None:
    is_absurd = rows["passengers"] > MOST_PASSENGERS
    if rows.note_count(is_absurd, f"Trips with over {MOST_PASSENGERS} passengers count as having one: {{}}."):
        rows.overwrite("passengers", is_absurd, 1)


def other_occupancy_codes(rows: Rows, options: Options) -> None:
    codes = rows["occupied"]
    if (rows.sieve.kept & (codes != 0) & (codes != 1) & ~np.isnan(codes)).any():
        found = ", ".join(f"{code:g}" for code in np.unique(codes[rows.sieve.kept & ~np.isnan(codes)])[:8])
        raise ZooError(f"{rows.name} has occupancy codes other than 0 and 1 ({found}). {NAME_THE_CODES}")
    if options.occupied and not options.has_orders_file and not (codes > 0).any():
        raise ZooError(f"No fix of {rows.name} has one of the codes data.occupied={list(options.occupied)}.")


# Duplicates and unread files


def shared_vehicle_ids(rows: Rows, options: Options) -> None:
    is_shared = under_shared_ids(rows)
    if rows.note_count(is_shared, "An id whose rides overlap is no vehicle. Trips that lose their vehicle_id: {}."):
        rows.columns["vehicle_id"] = rows.columns["vehicle_id"].convert_dtypes().mask(is_shared)


def repeated_trips(rows: Rows, options: Options) -> None:
    repeated, doubtful = find_repeats(rows)
    rows.sieve.drop("repeated", repeated)
    if doubtful > 0.3 * np.count_nonzero(rows.sieve.kept):
        rows.estimated.append(
            f"Warning: {doubtful:,} trips are just like another. They were kept, since their times are too coarse to "
            "tell a repeated row from a second rider."
        )


def unread_files(rows: Rows, options: Options) -> None:
    if names := list(dict.fromkeys(rows.unread)):
        more = f" and {len(names) - 10:,} more" if len(names) > 10 else ""
        rows.estimated.append(f"Not read: {', '.join(names[:10])}{more}. List any that hold trips in data.path.")


# A check, when it runs, and the columns that it needs.
CHECKS: list[tuple[Callable[[Rows, Options], None], set[str], str]] = [
    (unserved_orders, {EACH_FILE}, "request_time"),
    (twelve_hour_clock, {EACH_FILE}, ""),
    (booked_ahead, {EACH_FILE}, "pickup_time"),
    (misplaced_milestones, {EACH_FILE}, "request_time"),
    (missing_times, {EACH_FILE}, ""),
    (impossible_years, {EACH_FILE}, ""),
    (stray_days, {EACH_FILE}, ""),
    (dates_alone, {EACH_FILE}, ""),
    (rounded_dropoffs, {EACH_FILE}, "dropoff_time"),
    (ends_before_start, {EACH_FILE}, "dropoff_time"),
    (rounded_times, {EACH_FILE}, "request_time"),
    (unknown_zones, {EACH_FILE}, "origin_zone"),
    (missing_places, {EACH_FILE}, ""),
    (not_degrees, {EACH_FILE}, ""),
    (swapped_places, {EACH_FILE}, ""),
    (another_city, {EACH_FILE}, "origin_lat"),
    (outside_borough, {EACH_FILE}, "origin_lat"),
    (impossible_speed, {EACH_FILE}, "origin_lat dropoff_time"),
    (unit_of_counts, {ALL_FILES}, ""),
    (far_places, {ALL_FILES}, ""),
    (other_occupancy_codes, {ALL_FILES}, "occupied"),
    (repeated_trips, {ALL_FILES}, "request_time"),
    (repeated_requests, {ALL_FILES}, "status"),
    (shared_vehicle_ids, {ALL_FILES}, "request_time vehicle_id"),
    (absurd_fares, {ALL_FILES}, "price"),
    (absurd_passengers, {ALL_FILES}, "passengers"),
    (quietest_hour, {ALL_FILES, REBUILT}, "request_time"),
    (unread_files, {ALL_FILES}, ""),
]
