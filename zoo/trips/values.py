"""Giving a table's columns our types, after settling what only the whole file shows, such as its date order."""

import re
from pathlib import Path
from typing import Any

from zoo.errors import ZooError
from zoo.trips import spellings
from zoo.trips.layouts import COORDINATES, IDS, TIMES
from zoo.trips.options import Options
from zoo.trips.tables import Table

_MOST_UNREADABLE = 0.1  # of a column's values; past this its spelling is one we do not know, not a few bad cells
_DEGREES = (*COORDINATES, "lat", "lon")
_CITY_ZONE = re.compile(r"(?!Etc/)\w+/.+|[+-](?!00:00)\d\d:\d\d")  # a stored zone that is not UTC by another name


class AmbiguousDatesError(ZooError):
    """Nothing in one file shows whether its dates have the day or the month first."""


def needs_timezone(name: str) -> ZooError:
    return ZooError(
        f"{name} has UTC times, and its city's time zone is not known. Set it, as in data.timezone=America/Los_Angeles."
    )


class Values:
    """Creates the view `typed`: the table in our types, with naive local times and null for an unreadable cell."""

    def __init__(self, table: Table, options: Options, date_order_elsewhere: str | None = None) -> None:
        self._table, self._options = table, options
        self.date_order: str | None = None  # as the file's own rows show it
        self.zone: str | None = None  # that times were converted to
        self.notes: list[str] = []
        raw = table.db.table("raw")
        types = {role: str(kind) for role, kind in zip(raw.columns, raw.types, strict=True)}
        self._source = "raw"
        if "VARCHAR" in types.values():
            self._parse_texts(types, date_order_elsewhere)
        selection = ", ".join(f"{self._typed(role, kind)} as {role}" for role, kind in types.items())
        table.db.execute(f"create view typed as select {selection} from {self._source}")

    def _ask(self, query: str) -> tuple[Any, ...]:
        return self._table.db.sql(query).fetchall()[0]

    def _any_row(self, condition: str) -> bool:
        return bool(self._table.db.sql(f"select 1 from {self._source} where {condition} limit 1").fetchall())

    def _parse_texts(self, types: dict[str, str], date_order_elsewhere: str | None) -> None:
        """Create `parsed`, in which a text column becomes `_value`, and `_unread` for the text that gave none."""
        texts = [role for role, kind in types.items() if kind == "VARCHAR"]
        times = [role for role in texts if role in TIMES]
        numbers = [role for role in texts if role not in (*TIMES, *IDS, "occupied")]
        day_first = bool(times) and self._find_date_order(times, date_order_elsewhere) == "day_first"
        decimal_comma = self._has_decimal_commas(numbers)

        plain = {role: spellings.plain_time(role) for role in times}
        parsers = {role: spellings.clock_time(role, f"{role}_parts", day_first) for role in times}
        for role in numbers:
            plain[role] = spellings.plain_number(role, decimal_comma and role not in _DEGREES)
            parsers[role] = spellings.degrees(role) if role in _DEGREES else spellings.number(role, decimal_comma)
        if "occupied" in texts:
            plain["occupied"], parsers["occupied"] = (
                spellings.plain_number("occupied", False),
                spellings.flag("occupied"),
            )

        tidied = [f"if({role}_plain is null, {spellings.tidy(role)}, null) as {role}" for role in parsers]
        tidied += [f"{spellings.tidy(role)} as {role}" for role in texts if role in IDS]
        values = [f"if({role} is null, {role}_plain, {parser}) as {role}_value" for role, parser in parsers.items()]
        kept = [role for role in types if role not in parsers]
        kept += [f"{role}_value, if({role}_value is null, {role}, null) as {role}_unread" for role in parsers]
        for role in times:
            kept += [f"{spellings.utc_offset(role, f'{role}_parts')} as {role}_offset"]
            kept += [f"{spellings.is_date_only(role, f'{role}_parts')} as {role}_is_date"]
        query = "from raw"
        for selection in (
            ["*", *(f"{parser} as {role}_plain" for role, parser in plain.items())],
            [f"* replace ({', '.join(tidied)})"],
            ["*", *(f"{spellings.time_parts(role)} as {role}_parts" for role in times)],
            ["*", *values],
            kept,
        ):
            query = f"select {', '.join(selection)} from ({query})"
        self._table.db.execute(f"create table parsed as {query}; drop table if exists cells")
        self._source = "parsed"
        for role in parsers:
            self._check_unread(role)

    def _find_date_order(self, times: list[str], elsewhere: str | None) -> str:
        first, second = spellings.whole("date.first"), spellings.whole("date.second")
        cells = " union all ".join(
            f"select trim({role}) as cell from raw where {role} not like '____-%'" for role in times
        )
        day_first, month_first, unclear = self._ask(f"""
            select any_value(cell) filter ({first} between 13 and 31 and {second} <= 12),
                   any_value(cell) filter ({second} between 13 and 31 and {first} <= 12),
                   any_value(cell) filter ({first} != {second} and date.mark != '.')
            from (select cell, regexp_extract(cell, '{spellings.NUMERIC_DATE}', ['first', 'mark', 'second']) as date
                  from ({cells}))""")
        name, chosen = self._table.name, self._options.date_order
        if day_first and month_first and not chosen:
            raise ZooError(
                f"{name} has dates with the day first ({day_first}) and the month first ({month_first}). "
                "Write them one way, or set data.date_order to keep the rows of one kind."
            )
        shown = "day_first" if day_first else "month_first" if month_first else None
        self.date_order = chosen or shown
        if shown and chosen not in (None, shown) and not (day_first and month_first):
            raise ZooError(f"{name} has the date {day_first or month_first}, against data.date_order={chosen}.")
        order = self.date_order or elsewhere or self._table.layout.date_order
        if unclear and not order:
            raise AmbiguousDatesError(
                f"{name}: {unclear} could have the day or the month first. "
                "Set data.date_order=day_first or data.date_order=month_first."
            )
        return order or "day_first"  # as dates with dots are

    def _has_decimal_commas(self, numbers: list[str]) -> bool:
        signs = [
            f"contains({role}, ',') and ({role in _DEGREES} or regexp_matches({role}, '{spellings.DECIMAL_COMMA}'))"
            for role in numbers
        ]
        return bool(signs) and self._any_row(" or ".join(signs))

    def _check_unread(self, role: str) -> None:
        read, unread, example = self._ask(
            f"select count({role}_value), count({role}_unread), any_value({role}_unread) from parsed"
        )
        name, column = self._table.name, self._table.names[role]
        if unread > (max(2, _MOST_UNREADABLE * (read + unread)) if read else 0):
            kind = "a date and time" if role in TIMES else "0 or 1" if role == "occupied" else "a number"
            raise ZooError(f"{name}: {unread:,} values of {column}, such as {example!r}, do not read as {kind}.")
        if unread:
            # Notes travel with a model, so they hold neither a folder nor a value.
            self.notes.append(f"{Path(name).name}: {unread:,} unreadable {column}, counted as unknown.")
        if role in TIMES and read and not self._any_row(f"{role}_value is not null and {role}_is_date is not true"):
            raise ZooError(f"{name}: {column} has dates without a time of day.")

    def _typed(self, role: str, kind: str) -> str:
        if role in IDS:
            return self._id(role, kind)
        if role in TIMES:
            return self._local_time(role, kind)
        number = f"try_cast({role}{'_value' if kind == 'VARCHAR' else ''} as double)"
        return f"sign(abs(nullif({number}, 'nan'::double)))::float" if role == "occupied" else number

    def _id(self, role: str, kind: str) -> str:
        """Ids are integers if that loses nothing (as it would for 007), so that a CSV and a parquet file agree."""
        if re.fullmatch(r"U?(TINYINT|SMALLINT|INTEGER)|BIGINT", kind):
            return f"{role}::bigint"
        integer = f"try_cast({role} as bigint)"
        is_text = self._any_row(rf"regexp_replace({role}::varchar, '\.0+$', '') is distinct from {integer}::varchar")
        return f"{role}::varchar" if is_text else integer

    def _local_time(self, role: str, kind: str) -> str:
        if kind == "VARCHAR":
            value, offset = f"{role}_value", f"{role}_offset"
            has_offsets, has_utc = self._ask(f"select count({offset}) > 0, bool_or({offset} = 0) from parsed")
            if not has_offsets or not (has_utc or self._options.timezone or self._table.layout.timezone):
                return value  # with an offset other than UTC's and no zone to go by, the clock is the city's
            return f"coalesce({self._from_utc(role, f'({value} - to_minutes({offset}))')}, {value})"
        if kind == "TIMESTAMP WITH TIME ZONE":
            return self._from_utc(role, f"make_timestamp(epoch_us({role}))")
        if kind.startswith("TIMESTAMP"):
            return f"{role}::timestamp"
        if not self._any_row(f"{role} is not null"):
            return "null::timestamp"
        utc = spellings.from_epoch(f"try_cast({role} as double)")
        if not self._any_row(f"{utc} is not null"):
            raise ZooError(f"{self._table.name}: {self._table.names[role]} ({kind}) holds no dates with times of day.")
        return self._from_utc(role, utc)

    def _from_utc(self, role: str, utc: str) -> str:
        stored = self._table.stored_zones.get(role, "UTC")
        stored_city = stored if _CITY_ZONE.fullmatch(stored) else None
        self.zone = self._options.timezone or self._table.layout.timezone or stored_city
        if not self.zone:
            raise needs_timezone(self._table.name)
        years = self._ask(f"select year(min(utc)), year(max(utc)) from (select {utc} as utc from {self._source})")
        first, last = (min(max(year or 0, 1990), 2060) for year in years)
        return spellings.local_time(utc, self.zone, first, last)
