"""What only a whole column shows: its date order and its decimal mark."""

import datetime as dt
from collections.abc import Sequence

from zoo.errors import ZooError
from zoo.trips import spellings
from zoo.trips.layouts import DEGREES
from zoo.trips.options import Options
from zoo.trips.tables import Table

_DATE_PARTS = ["first", "mark", "second", "third"]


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


def decimal_mark(table: Table, role: str, others: Sequence[str], options: Options) -> str:
    """The decimal mark of a column, by its own numbers or else by the `others`."""
    if options.decimal_mark:
        return options.decimal_mark

    def example(column: str, pattern: str, condition: str = "true") -> str | None:
        matches = f"regexp_full_match({spellings.without_units(f'{column}::varchar', column)}, '{pattern}')"
        rows = table.db.sql(f"select {column} from raw where if({condition}, {matches}, false) limit 1").fetchall()
        return rows[0][0] if rows else None

    has_three_more = " or ".join(
        f"strlen({role}::varchar) - nullif(instr({role}::varchar, '{mark}'), 0) >= 3" for mark in ".,"
    )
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
        if any(example(other, ".*,.*" if other in DEGREES else spellings.SHOWS_DECIMAL_COMMA) for other in others):
            return "comma"
        if "," in unclear or role != "price":  # a fare may be 4.5 in one currency and 4,500 in another
            return "point"
    raise ZooError(
        f"{table.name}: the mark in {unclear!r} of {table.names[role]} could be for thousands or for decimals. "
        "Say which mark the decimals have: data.decimal_mark=point or data.decimal_mark=comma."
    )
