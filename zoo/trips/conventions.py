"""What only a whole column shows: its date order, its decimal mark, and whether its times have dates."""

import datetime as dt
from collections.abc import Sequence

from zoo.errors import ZooError
from zoo.trips import spellings
from zoo.trips.layouts import DATE_OF
from zoo.trips.options import Options
from zoo.trips.tables import SAMPLE_ROWS, Table

_DATE_PARTS = ["first", "mark", "second", "third"]
_SERIAL_2005 = 38353  # a spreadsheet's number for that year's first day


class AmbiguousDatesError(ZooError):
    """Nothing in one file shows the order of day, month and year."""


def date_order(table: Table, times: Sequence[str], options: Options, elsewhere: str | None) -> tuple[str, bool]:
    """The order to read with, and whether the file or the user settled it. `elsewhere` is what other files show."""
    first, second, third = (spellings.whole(f"date.{part}") for part in ("first", "second", "third"))
    cells = " union all ".join(
        f"select trim({role}) as cell from dated where {role} not like '____-%'" for role in times
    )
    next_year = dt.date.today().year % 100 + 1
    starts_with_year = f"""strlen(date.first) = 2 and strlen(date.third) = 2 and {third} between 1 and 31
        and {second} <= 12 and ({first} <= {next_year} or {first} >= 90)"""
    day_first, month_first, unclear, year_first, has_dots, firsts, thirds = table.ask(f"""
        select any_value(cell) filter ({first} between 13 and 31 and {second} <= 12),
               any_value(cell) filter ({second} between 13 and 31 and {first} <= 12),
               any_value(cell) filter ({first} != {second} and date.mark != '.'),
               if(avg(({starts_with_year})::integer) > 0.95, any_value(cell), null),
               bool_and(date.mark = '.'), count(distinct date.first), count(distinct date.third)
        from (select cell, regexp_extract(cell, '{spellings.NUMERIC_DATE}', {_DATE_PARTS}) as date from ({cells}))
        where date.mark != ''""")
    name, chosen, usual = table.name, options.date_order, elsewhere or table.layout.date_order
    # Days change more often than years, so 13/03/24 to 16/03/24 starts with the day, but 24/03/13 to 24/03/16 may not.
    may_start_with_year = year_first and (firsts < thirds if has_dots else firsts <= thirds)
    if chosen == "year_first" or (may_start_with_year and not chosen and usual):
        return chosen or str(usual), bool(chosen)
    if may_start_with_year and not chosen:
        raise AmbiguousDatesError(
            f"{name}: the date {year_first} is ambiguous, since it could have the year first or last. "
            f"Set data.date_order to year_first or day_first{'' if day_first else ' or month_first'}."
        )
    if day_first and month_first and not chosen:
        raise ZooError(
            f"{name} has dates with the day first ({day_first}) and the month first ({month_first}). "
            "Write them one way, or set data.date_order to keep the rows of one kind."
        )
    shown = "day_first" if day_first else "month_first" if month_first else None
    if shown and chosen not in (None, shown) and not (day_first and month_first):
        raise ZooError(f"{name} has the date {day_first or month_first}, against data.date_order={chosen}.")
    if unclear and not (chosen or shown or usual):
        raise AmbiguousDatesError(
            f"{name}: {unclear} could have the day or the month first. "
            "Set data.date_order=day_first or data.date_order=month_first."
        )
    return chosen or shown or usual or "day_first", bool(chosen or shown)  # dates with dots have the day first


def decimal_mark(table: Table, role: str, others: Sequence[str], degrees: Sequence[str], options: Options) -> str:
    """The decimal mark of a column, by its own numbers or else by the `others`."""
    if options.decimal_mark:
        return options.decimal_mark

    def example(column: str, pattern: str, condition: str = "true") -> str | None:
        matches = f"regexp_full_match({spellings.without_units(column, column)}, '{pattern}')"
        rows = table.db.sql(f"select {column} from dated where if({condition}, {matches}, false) limit 1").fetchall()
        return rows[0][0] if rows else None

    has_three_more = " or ".join(f"strlen({role}) - nullif(instr({role}, '{mark}'), 0) >= 3" for mark in ".,")
    unclear = example(role, spellings.UNCLEAR_NUMBER, has_three_more)
    if unclear is None:
        return "point"
    point, comma = example(role, spellings.SHOWS_DECIMAL_POINT), example(role, spellings.SHOWS_DECIMAL_COMMA)
    if bool(point) != bool(comma):
        return "point" if point else "comma"
    if not point:
        # A program that writes 4.5 as 4.500 would write 950 as 950.000.
        if example(role, r"[1-9]\d{0,2}") and (padded := example(role, r"[1-9]\d{0,2}[.,]\d\d0")):
            return "point" if "," in padded else "comma"
        if any(example(other, ".*,.*" if other in degrees else spellings.SHOWS_DECIMAL_COMMA) for other in others):
            return "comma"
        if "," in unclear or role != "price":  # a fare may be 4.5 in one currency and 4,500 in another
            return "point"
    raise ZooError(
        f"{table.name}: the mark in {unclear!r} of {table.names[role]} could be for thousands or for decimals. "
        "Say which mark the decimals have: data.decimal_mark=point or data.decimal_mark=comma."
    )


def lacks_dates(table: Table, role: str, kind: str, options: Options) -> bool:
    """Whether a column holds times of day or seconds since midnight, which are refused without `date`."""
    if kind.startswith(("TIMESTAMP", "DATE")):
        return False
    cell = spellings.tidy_time(f"{role}::varchar")
    number = "try_cast(replace(cell, ',', '.') as double)"
    sample = f"""select cell, if({number} between 0 and 2 * 86400, {number}, null) as seconds
        from (select {cell} as cell from raw where {role} is not null limit {SAMPLE_ROWS}) where cell is not null"""
    cells, clocks, numbers, whole, example, (low, high), different, could_be_hhmmss = table.ask(f"""
        select count(*), count(*) filter (regexp_full_match(cell, '{spellings.TIME_OF_DAY}')),
               count(*) filter ({number} between 0 and 240000), count(*) filter (seconds % 1 = 0), any_value(cell),
               coalesce(quantile_disc(seconds, [0.05, 0.95]), [0, 0]), count(distinct {number}),
               bool_and({number} % 100 < 60 and {number} % 10000 < 6000)
        from ({sample})""")
    if 2 * (clocks + numbers) <= cells:
        return False
    column = f"{table.name}: {table.names[role]}"
    if options.date is None:
        # A spreadsheet's days, which are the same size as the seconds of a morning, have fractions and lie together.
        next_year = (dt.date.today() - dt.date(1899, 12, 30)).days + 366
        lie_together = high - low <= 60 or (high - low <= numbers and low >= _SERIAL_2005 and high <= next_year)
        if kind == "VARCHAR" and numbers > max(clocks, whole) and 30_000 <= low <= high < 60_000 and lie_together:
            return False
        or_days = ", or dates without a time of day" if numbers > clocks else ""
        raise ZooError(
            f"{column} has times of day or seconds since midnight with no date{or_days}, such as {example!r}. "
            f"Name the column of dates, as in data.columns={{{DATE_OF[role]}: day}}, or give the day, as in "
            "data.date=2024-01-31."
        )
    # Hours, fractions of a day, and seconds with a thousands mark all read as small numbers with decimals.
    if numbers > clocks and ((high < 173 and numbers > whole) or (different >= 30 and could_be_hhmmss)):
        raise ZooError(
            f"{column} has numbers, such as {example!r}, that are not plain seconds. Write times as 08:30:00."
        )
    return True
