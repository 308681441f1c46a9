"""SQL that turns a table's cells into times, numbers, flags and ids, however they are spelled."""

import re
from typing import Any

from zoo.errors import ZooError
from zoo.trips.layouts import COORDINATES, IDS, TIMES
from zoo.trips.options import Options
from zoo.trips.tables import Table

_MOST_UNREADABLE = 0.1  # of a column's values; past this its spelling is one we do not know, not a few bad cells
_DEGREES = (*COORDINATES, "lat", "lon")

_ISO = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?"
_EPOCH = r"\d{9,10}([.,]\d+)?|\d{12,13}(\.0*)?|\d{16}|\d{19}"
_TWO_SMALL_NUMBERS = r"^(?:[A-Za-z]{3,9},? )?(\d\d?)([/.-]) ?(\d\d?)[/.-] ?\d\d"
_OFFSET = r"(?:z|utc|gmt)? ?(?:([+-])(\d\d?):?(\d\d)?)?"
_DATE_AND_CLOCK = (
    rf"^(.+?)(?:(?:t|,? +|,? at )(\d\d?)[:.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)? ?({_OFFSET}))?$"
)
_MACROS = rf"""
create macro blank_to_null(cell) as
    case when lower(cell) not in ('', 'na', 'n/a', '#n/a', 'nan', 'nat', '<na>', 'null', 'none', '\n', '-') then cell end;
create macro tidy(cell) as blank_to_null(trim(cell, e' \t"''' || chr(160)));

create macro bare_number(cell) as regexp_replace(regexp_replace(replace(cell, chr(8722), '-'),
    '[\p{{Sc}}\p{{Zs}}''’°]|^[A-Z]{{1,2}}\$|^[A-Z]{{3}}|[A-Z]{{3}}$', '', 'g'), '^\((.*)\)$', '-\1');
create macro with_point(cell, decimal_comma) as case
    when regexp_full_match(cell, '-?[1-9]\d{{0,2}}[.,]\d{{3}}')
        then if(contains(cell, ',') = decimal_comma, replace(cell, ',', '.'), translate(cell, '.,', ''))
    when regexp_full_match(cell, '-?\d{{1,3}}(\.\d{{3}})+(,\d+)?|[+-]?\d*,\d+') and not starts_with(cell, '0.')
        then translate(cell, ',.', '.')
    when regexp_full_match(cell, '-?\d{{1,3}}(,\d{{2,3}})+(\.\d+)?') then replace(cell, ',', '')
    else cell end;

create macro from_epoch(number) as make_timestamp(try_cast(number * case
    when number >= 1e17 then 1e-3 when number >= 1e14 then 1 when number >= 1e11 then 1e3 when number >= 1e8 then 1e6
    end as bigint));
create macro clock_parts(cell) as regexp_extract(lower(regexp_replace(cell, '\p{{Zs}}+', ' ', 'g')), '{_DATE_AND_CLOCK}',
    ['date', 'hour', 'minute', 'second', 'half', 'zone', 'sign', 'zone_hour', 'zone_minute']);
create macro whole(digits) as coalesce(try_cast(digits as integer), 0);
create macro date_words(date) as trim(regexp_replace(regexp_replace(replace(date, 'sept ', 'sep '),
    '^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(\d)(st|nd|rd|th)\b', '\2', 'g'), '[-/., ]+', ' ', 'g'));
create macro time_of_day(parts) as case when whole(parts.hour) <= 24 and whole(parts.minute) < 60 then
    to_hours(if(parts.half = '', whole(parts.hour), whole(parts.hour) % 12 + if(parts.half = 'p', 12, 0)))
    + to_minutes(whole(parts.minute)) + to_seconds(coalesce(try_cast(replace(parts.second, ',', '.') as double), 0)) end;
create macro utc_offset(parts) as case when parts.zone != '' then
    if(parts.sign = '-', -1, 1) * (60 * whole(parts.zone_hour) + whole(parts.zone_minute)) end;
"""  # noqa: E501, RUF001


class AmbiguousDatesError(ZooError):
    """Nothing in one file shows whether its dates have the day or the month first."""


class Values:
    """Creates the view `typed`: the table `raw` in our types, with naive local times and null for an unreadable cell.

    `date_order` is what the file's own rows show, and `used_layout_zone` whether the layout's city gave the time zone.
    """

    def __init__(self, table: Table, options: Options, date_order_elsewhere: str | None = None) -> None:
        self._table, self._options = table, options
        self.date_order: str | None = None
        self.used_layout_zone = False
        raw = table.db.table("raw")
        types = {role: str(kind) for role, kind in zip(raw.columns, raw.types, strict=True)}
        self._texts = [role for role, kind in types.items() if kind == "VARCHAR"]
        table.db.execute(_MACROS)
        if self._texts:
            self._parse_texts(list(types), date_order_elsewhere)
        selection = ", ".join(f"{self._typed(role, kind)} as {role}" for role, kind in types.items())
        table.db.execute(f"create view typed as select {selection} from {'parsed' if self._texts else 'raw'}")

    def _ask(self, query: str) -> tuple[Any, ...]:
        return self._table.db.sql(query).fetchall()[0]

    def _parse_texts(self, roles: list[str], date_order_elsewhere: str | None) -> None:
        """Create `parsed`, in which each text column has its value and, if that is null, its text beside it."""
        db = self._table.db
        tidied = [f"tidy({role}) as {role}" for role in self._texts if role not in IDS]
        tidied += [f"blank_to_null(trim({role})) as {role}" for role in self._texts if role in IDS]
        db.execute(f"create view tidied as select * replace ({', '.join(tidied)}) from raw")
        times = [role for role in self._texts if role in TIMES]
        numbers = [role for role in self._texts if role not in (*TIMES, *IDS, "occupied")]
        day_first = bool(times) and self._find_date_order(times, date_order_elsewhere) == "day_first"
        decimal_comma = self._has_decimal_commas(numbers)

        steps = {role: [_time(role, day_first), f"{role}_offset"] for role in times}
        parsers = {role: _number(role, decimal_comma) for role in numbers} | {r: s[0] for r, s in steps.items()}
        if "occupied" in self._texts:
            parsers["occupied"] = _FLAG
        parts = "".join(
            f", case when not regexp_full_match({role}, '{_ISO}|{_EPOCH}') then clock_parts({role}) end as {role}_parts"
            for role in times
        )
        selection = [role for role in roles if role not in parsers]
        selection += [
            f"{sql} as {role}_value, if({role}_value is null, {role}, null) as {role}_unread"
            for role, sql in parsers.items()
        ]
        selection += [f"{_offset(role)} as {role}_offset, {role}_parts.hour = '' as {role}_is_date" for role in times]
        db.execute(f"create table parsed as select {', '.join(selection)} from (select * {parts} from tidied)")
        for role in parsers:
            self._refuse_unknown_spelling(role)

    def _find_date_order(self, times: list[str], elsewhere: str | None) -> str | None:
        day_first, month_first, unclear = self._ask(f"""
            select any_value(cell) filter (whole(date.a) > 12 and whole(date.b) <= 12),
                   any_value(cell) filter (whole(date.b) > 12 and whole(date.a) <= 12),
                   any_value(cell) filter (whole(date.a) != whole(date.b) and date.mark != '.')
            from (select cell, regexp_extract(cell, '{_TWO_SMALL_NUMBERS}', ['a', 'mark', 'b']) as date
                  from (select unnest([{", ".join(times)}]) as cell from tidied) where cell[5] != '-')""")
        if day_first and month_first:
            raise ZooError(
                f"{self._table.name} has dates with the day first ({day_first}) and the month first ({month_first}). "
                "No data.date_order fits both: write them one way."
            )
        self.date_order = "day_first" if day_first else "month_first" if month_first else None
        chosen = self._options.date_order
        if chosen and self.date_order not in (None, chosen):
            raise ZooError(f"{self._table.name} has {day_first or month_first}, which data.date_order={chosen} denies.")
        order = chosen or self.date_order or elsewhere or self._table.layout.date_order
        if unclear and not order:
            raise AmbiguousDatesError(
                f"{self._table.name}: {unclear} could have the day or the month first. "
                "Set data.date_order=day_first or data.date_order=month_first."
            )
        return order or "day_first"  # as dates with dots are

    def _has_decimal_commas(self, numbers: list[str]) -> bool:
        signs = [
            f"contains({role}, ',')"
            + ("" if role in _DEGREES else rf" and regexp_matches({role}, ',(\d\d?|\d{{4,}})[^\d.,]*$')")
            for role in numbers
        ]
        return bool(signs) and self._ask(f"select exists (from raw where {' or '.join(signs)})")[0]

    def _refuse_unknown_spelling(self, role: str) -> None:
        read, unread, example = self._ask(
            f"select count({role}_value), count({role}_unread), any_value({role}_unread) from parsed"
        )
        column = f"{self._table.name}: column {self._table.names[role]}"
        if unread > (max(2, _MOST_UNREADABLE * (read + unread)) if read else 0):
            kind = "a date and time" if role in TIMES else "0 or 1" if role == "occupied" else "a number"
            raise ZooError(f"{column} has {unread:,} values such as {example!r} that do not read as {kind}.")
        if (
            role in TIMES
            and read
            and self._ask(f"select count(*) filter ({role}_is_date) from parsed")[0] >= read + unread
        ):
            raise ZooError(f"{column} has dates without a time of day.")

    def _typed(self, role: str, kind: str) -> str:
        if role in IDS:
            return self._id(role, kind)
        if role in TIMES:
            return self._local_time(role, kind)
        value = f"{role}_value" if kind == "VARCHAR" else role
        return f"try_cast({value} as double) != 0" if role == "occupied" else f"try_cast({value} as double)"

    def _id(self, role: str, kind: str) -> str:
        """Ids are integers if that loses nothing (as it would for 007), so that a CSV and a parquet file agree."""
        if "INT" in kind:
            return role
        integer = f"try_cast({role} as bigint)"
        lossy = f"regexp_replace({role}::varchar, '\\.0$', '') is distinct from {integer}::varchar"
        is_text = self._ask(f"select exists (from {'parsed' if self._texts else 'raw'} where {lossy})")[0]
        return f"{role}::varchar" if is_text else integer

    def _local_time(self, role: str, kind: str) -> str:
        if kind == "VARCHAR":
            value, offset = f"{role}_value", f"{role}_offset"
            has_offsets, has_utc = self._ask(f"select count({offset}) > 0, bool_or({offset} = 0) from parsed")
            if not has_offsets or not (has_utc or self._options.timezone or self._table.layout.timezone):
                return value  # with an offset other than UTC's and no zone to go by, the clock shown is the city's
            return f"coalesce({self._from_utc(role, f'{value} - to_minutes({offset})')}, {value})"
        if kind == "TIMESTAMP WITH TIME ZONE":
            return self._from_utc(role, f"make_timestamp(epoch_us({role}))")
        if kind.startswith("TIMESTAMP"):
            return f"{role}::timestamp"
        if self._ask(f"select not exists (from raw where {role} is not null)")[0]:
            return "null::timestamp"
        if self._ask(f"select not exists (from raw where from_epoch(try_cast({role} as double)) is not null)")[0]:
            raise ZooError(f"{self._table.name}: column {self._table.names[role]} ({kind}) holds no dates with times.")
        return self._from_utc(role, f"from_epoch({role}::double)")

    def _from_utc(self, role: str, utc: str) -> str:
        stored = self._table.stored_zones.get(role, "UTC")
        zone = self._options.timezone or self._table.layout.timezone
        self.used_layout_zone = not self._options.timezone and zone is not None
        if not zone and (fixed := re.fullmatch(r"([+-])(?!00:00)(\d\d):(\d\d)", stored)):
            return f"{utc} {fixed[1]} to_minutes({60 * int(fixed[2]) + int(fixed[3])})"
        if not zone and re.fullmatch(r"(?!Etc/)\w+(/[\w-]+)+", stored):
            zone = stored
        if not zone:
            raise needs_timezone(self._table.name)
        return f"timezone('{zone}', timezone('UTC', {utc}))"


def needs_timezone(name: str) -> ZooError:
    return ZooError(
        f"{name} has UTC times, and its city's time zone is not known. Set it, as in data.timezone=America/Los_Angeles."
    )


_FLAG = """case when lower(occupied) in ('true', 't', 'yes', 'y', 'occupied') then 1
    when lower(occupied) in ('false', 'f', 'no', 'n', 'vacant') then 0
    else try_cast(replace(occupied, ',', '.') as double) end"""


def _number(role: str, decimal_comma: bool) -> str:
    if role in _DEGREES:
        return f"coalesce(try_cast({role} as double), try_cast(replace(bare_number({role}), ',', '.') as double))"
    spelled = f"try_cast(with_point(bare_number({role}), {decimal_comma}) as double)"
    return spelled if decimal_comma else f"coalesce(try_cast({role} as double), {spelled})"


def _time(role: str, day_first: bool) -> str:
    """The clock time as written, whatever offset follows it."""
    numeric = "%d %m" if day_first else "%m %d"
    dates = [f"{start} {year}" for start in (numeric, "%d %b", "%d %B", "%b %d", "%B %d") for year in ("%y", "%Y")]
    return f"""case
        when {role}_parts is null and {role}[5] = '-' then try_cast({role} as timestamp)
        when {role}_parts is null then from_epoch(try_cast(replace({role}, ',', '.') as double))
        else try_strptime(date_words({role}_parts.date), {[*dates, "%Y %m %d", "%Y %b %d", "%Y%m%d", "%Y%m%d%H%M%S"]})
             + time_of_day({role}_parts) end"""


def _offset(role: str) -> str:
    """Minutes east of UTC, or null for a time without a zone."""
    return f"case when {role}_parts is not null then utc_offset({role}_parts) when {role}[5] != '-' then 0 end"
