"""Times that name no day: a clock, a count since midnight, or a time on the day from which a program counts."""

import datetime as dt
from dataclasses import dataclass, field

import pandas as pd

from zoo.errors import ZooError
from zoo.trips import conventions, spellings
from zoo.trips.layouts import DATE_OF, DEGREES
from zoo.trips.options import TIME_UNITS, Options
from zoo.trips.tables import SAMPLE_ROWS, Table

NAME_THE_UNIT = "If they count from midnight, set data.time_unit=milliseconds, seconds, minutes, hours or days."
# Unix's, that of a time parsed with no date, and those of spreadsheets.
_DAYS_ZERO = tuple(map(dt.datetime.fromisoformat, ("1970-01-01", "1900-01-01", "1899-12-31", "1899-12-30")))
_SERIAL_1970, _SERIAL_2005 = 25569, 38353  # a spreadsheet's numbers for those years' first days
_LONGEST_COUNT_S = 366 * 86400


@dataclass
class Dating:
    """How each column of times comes by its dates."""

    columns: dict[str, str] = field(default_factory=dict)  # our name -> SQL for text that names the day too
    dated_by: dict[str, str] = field(default_factory=dict)  # our name of a time -> that of its column of dates
    on_given_date: list[str] = field(default_factory=list)  # the times that `date` placed
    counts: list[str] = field(default_factory=list)  # the times that are numbers since midnight


@dataclass(frozen=True)
class _Sample:
    """What the first cells of a column of times are. A 0 may stand for no time, and counts as no cell."""

    cells: int
    clocks: int
    on_day_zero: int
    numbers: int  # small enough to count from midnight
    fractions: int
    low: float  # of the numbers, less a twentieth at either end
    high: float
    different: int
    could_be_hhmmss: bool
    example: str


def find_dates(table: Table, options: Options) -> Dating:
    """A time with no day takes its own column of dates, or that of the latest time before it, or else `date`."""
    types, dating, date = table.types("raw"), Dating(), None
    for time, own_date in DATE_OF.items():
        date = own_date if own_date in types else date
        if time not in types or (date is None and types[time].startswith(("TIMESTAMP", "DATE"))):
            continue
        sample, unit = _sample(table, time, options), options.time_unit
        is_undated = 2 * (sample.clocks + sample.numbers) > sample.cells
        is_count = is_undated and sample.numbers > sample.clocks
        if is_count and _are_spreadsheet_days(sample, options):
            dating.columns[time] = f"{time}::varchar"
            continue
        if is_count and date and not unit and _are_shares_of_a_day(table, time, sample):
            unit = "days"
        elif is_count:
            _refuse_unclear_numbers(table, time, sample, date, options)
            dating.counts.append(time)
        seconds = _seconds(table, time, unit, options) if is_undated and sample.numbers else "null::double"
        if dating.columns:  # 0 in a later time is a ride that never took place
            seconds = f"nullif({seconds}, 0)"
        is_on_day_zero = sample.on_day_zero == sample.cells and sample.different > 1
        if date and (is_count or sample.clocks or is_on_day_zero):
            clock = spellings.without_day_zero(time) if is_on_day_zero else spellings.as_clock(time, seconds)
            dating.columns[time], dating.dated_by[time] = spellings.on_own_date(clock, date), date
        elif is_undated:
            if options.date is None:
                raise _needs_date(table, time, f"times of day with no date, such as {sample.example!r}")
            dating.columns[time] = spellings.on_date(time, options.date, seconds)
            dating.on_given_date.append(time)
    return dating


def day_zero(table: Table, time: str, values: str, options: Options) -> pd.Timestamp | None:
    """The day from which a simulator counts its times, if they are such. `values` is a query for them, as `time`."""
    known = f"{values} where time is not null"
    span = "select min(time), max(time), avg((time < timestamp '1980-01-01')::integer)"
    if (table.ask(f"{span} from ({known} limit {SAMPLE_ROWS})")[2] or 0) < 0.95:
        return None
    first, last, share = table.ask(f"{span} from ({known})")
    # Epoch seconds that were taken for milliseconds or less also land in 1970: after two weeks, or within a minute.
    zero = next((day for day in _DAYS_ZERO if day <= first < day + dt.timedelta(days=14)), None)
    if zero is None or share < 0.95 or last - first < dt.timedelta(minutes=1):
        return None
    if options.date is None:
        raise _needs_date(table, time, f"times that count from {zero:%Y-%m-%d}, with no real date")
    return pd.Timestamp(zero)


def _seconds(table: Table, time: str, unit: str | None, options: Options) -> str:
    """SQL for a count in seconds. Only one whose unit is named may run on for many days."""
    types, count = table.types("raw"), f"try_cast({time}::varchar as double)"
    if types[time] == "VARCHAR":
        degrees = [role for role in DEGREES if types.get(role) == "VARCHAR"]
        has_comma = conventions.decimal_mark(table, time, degrees, options) == "comma"
        count = f"coalesce({spellings.plain_number(time, has_comma)}, {spellings.number(time, has_comma)})"
    unit_s, longest_s = TIME_UNITS[unit or "seconds"], _LONGEST_COUNT_S if unit else 2 * 86400
    digits = 6 if unit_s <= 1 else 0  # a third of an hour has no exact decimals
    return f"if({count} * {unit_s} <= {longest_s}, round({count} * {unit_s}, {digits}), null)"


def _sample(table: Table, time: str, options: Options) -> _Sample:
    unit = options.time_unit
    largest = _LONGEST_COUNT_S / TIME_UNITS[unit] if unit else 240000  # takes in 23:59:59 written as one number
    number = spellings.short_number(spellings.without_units("cell"))
    cells = f"select {spellings.tidy_time(f'{time}::varchar')} as cell from raw where cell is not null"
    numbers = f"select cell, if({number} between 0 and {largest}, {number}, null) as number"
    found = table.ask(f"""
        select count(*), count(*) filter (regexp_full_match(cell, '{spellings.TIME_OF_DAY}')),
               count(*) filter (regexp_matches(cell, '{spellings.DAY_ZERO}')),
               count(number), count(*) filter (number % 1 != 0),
               coalesce(quantile_disc(number, 0.05), 0), coalesce(quantile_disc(number, 0.95), 0),
               count(distinct cell), bool_and(number % 100 < 60 and number % 10000 < 6000), max(cell)
        from ({numbers} from ({cells} limit {SAMPLE_ROWS}))""")
    return _Sample(*found)


def _are_shares_of_a_day(table: Table, time: str, sample: _Sample) -> bool:
    """As a spreadsheet holds a time of day."""
    beyond = f"select count(*) from raw where {spellings.short_number(f'{time}::varchar')} >= 2"
    return sample.high < 2 and 2 * sample.fractions > sample.numbers and not table.ask(beyond)[0]


def _are_spreadsheet_days(sample: _Sample, options: Options) -> bool:
    """Those are the same size as the seconds of a morning, but have fractions and lie together."""
    low, high = sample.low, sample.high
    if options.time_unit or 2 * sample.fractions <= sample.numbers:
        return False
    if _SERIAL_1970 <= low <= high < _SERIAL_1970 + 60:
        return True
    next_year = (dt.date.today() - dt.date(1899, 12, 30)).days + 366
    lie_together = high - low <= 60 or (high - low <= sample.numbers and low >= _SERIAL_2005 and high <= next_year)
    return options.date is None and 30_000 <= low <= high < 60_000 and lie_together


def _refuse_unclear_numbers(table: Table, time: str, sample: _Sample, date: str | None, options: Options) -> None:
    numbers = f"numbers, such as {sample.example!r},"
    if date is None and options.date is None:
        unit = "" if options.time_unit else " If they are not seconds, set data.time_unit=minutes, hours or days too."
        raise _needs_date(table, time, f"{numbers} that count from midnight, or are dates without a time of day", unit)
    # Hours, fractions of a day, and seconds with a thousands mark all read as small numbers with decimals.
    is_small = sample.high < 173 and sample.fractions > 0
    if options.time_unit is None and (is_small or (sample.different >= 30 and sample.could_be_hhmmss)):
        raise ZooError(
            f"{table.name}: {table.names[time]} has {numbers} that are not plain seconds. {NAME_THE_UNIT} "
            "If they are clock times, write them as 08:30:00."
        )


def _needs_date(table: Table, time: str, what: str, advice: str = "") -> ZooError:
    return ZooError(
        f"{table.name}: {table.names[time]} has {what}. Name the column of dates, as in "
        f"data.columns={{{DATE_OF[time]}: day}}, or give the day, as in data.date=2024-01-31.{advice}"
    )
