"""SQL expressions that read a text cell as a time, number or flag. Each gives null for a cell it cannot read.

A `plain_` expression is quick and reads the usual spelling. The others are run only on the cells that it leaves.
"""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from zoo.trips.layouts import CANCELLED, COMPLETED, LOST, OTHER_STATUS

_BLANKS = ("", "na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "none", "-")
_EPOCH = r"\d{9,10}([.,]\d+)?|\d{12,13}(\.0*)?|\d{16}|\d{19}"
_NO_TIME = r"0([.,]0*)?|0000-00-00.*"  # as databases write one
_SPREADSHEET_DAYS = r"([3-5]\d{4}|25[56]\d\d)([.,]\d+)?"  # since 30 December 1899; the second are early 1970
_CLOCK = r"(\d\d?)[:.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))? ?(?:([ap])\.? ?m\.?)?"
_ZONE = r"((?:z|utc|gmt)? ?(?:([+-])(\d\d?):?(\d\d)?)?)"
_DATE_CLOCK_ZONE = rf"^(.+?)(?:(?:t|,? |,? at ){_CLOCK} ?{_ZONE})?$"
_PARTS = ["date", "hour", "minute", "second", "half", "zone", "sign", "zone_hour", "zone_minute"]
_NOT_THE_NUMBER = r"[\p{Sc}\p{Zs}''\x{2019}°]|^[A-Z]{1,2}\$"
# Listed, so that a word that scales the number, as in 12k or 5万, is never taken for a currency.
_CURRENCY_WORDS = (
    "rp rs rm kr kn ft lei zł kč tl fr dh da kd bd ksh tk bs din r q p s/ đ "
    "руб р грн лв тг 円 元 块 원 บาท euros? dollars? pesos? yuan yen baht"  # noqa: RUF001
)
_CURRENCY = rf"(?:(?i:{_CURRENCY_WORDS.replace(' ', '|')})|[A-Z]{{3}})\.?"
_UNITS = {"price": rf"^{_CURRENCY}|([.,]-)?({_CURRENCY})?$", "seconds": "(?i:s|secs?|seconds)$"}
_YES, _NO = ("1", "true", "t", "yes", "y", "occupied"), ("0", "false", "f", "no", "n", "vacant")
# Statuses, in lower case and with nothing but their letters.
_COMPLETED = "(ride|trip|order)?(completed?|finished|fulfilled|served|droppedoff|dropoff|done)"
_CANCELLED = "cancel|noshow"
_LOST = "no(driver|vehicle|car|taxi)|un(served|fulfilled|matched|assigned)|expired|timed?out|^lost$"
_POLYLINE_STEP_S = 15

NUMERIC_DATE = r"^(?:[A-Za-z]{3,9},? )?(\d\d?)([/.-]) ?(\d\d?)[/.-] ?(\d\d(?:\d\d)?)"
TIME_OF_DAY = rf"(?i)\d\d?:\d\d(:\d\d([.,]\d+)?)?\p{{Zs}}?([ap]\.? ?m\.?)? ?{_ZONE}|\d\d?\.\d\d\.\d\d"
DAY_ZERO = r"^(?:(?:1899|1900|1970)[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:1899|1900|1970))[ T]"
# What a number without its units shows of the marks. 1,020 and 1.020 show nothing.
UNCLEAR_NUMBER = r"-?[1-9]\d{0,2}[.,]\d{3}"
SHOWS_DECIMAL_POINT = r".*\.(\d\d?|\d{4,})|-?(0|\d{4,})?\.\d+|.*,\d+[,.]\d+"
SHOWS_DECIMAL_COMMA = r".*,(\d\d?|\d{4,})|-?(0|\d{4,})?,\d+|.*\.\d+[,.]\d+"


def tidy(cell: str) -> str:
    """The cell without padding, and null if it is a way of writing "no value"."""
    bare = f"trim({cell}, ' ' || chr(9) || chr(160))"
    return f"if(lower({bare}) in {_BLANKS} or {bare} = '\\N', null, {bare})"


def tidy_id(cell: str) -> str:
    """The same, and many times as quick for an id that starts and ends with a digit."""
    return f"if({cell} >= '0' and {cell} < ':' and right({cell}, 1) between '0' and '9', {cell}, {tidy(cell)})"


def tidy_time(cell: str) -> str:
    return f"if(regexp_full_match(trim({cell}), '{_NO_TIME}'), null, {tidy(cell)})"


def narrow(cell: str) -> str:
    """Full-width digits and signs, as East Asian keyboards type them, as the usual ones."""
    usual = "0123456789.,-:/"
    wide = "".join(chr(ord(sign) + 0xFEE0) for sign in usual)
    return f"translate({cell}, '{wide}', '{usual}')"


def literal(text: str) -> str:
    return "'" + text.replace("\0", "").replace("'", "''") + "'"


def plain_time(cell: str) -> str:
    """ISO with no zone. Anything more is left alone, since a cast would ignore PM or an offset."""
    has_fraction = rf"regexp_full_match({cell}, '[-\d]{{10}}.[:\d]{{8}}\.\d+')"
    return f"case when {cell} like '____-__-_____:__:__' or {has_fraction} then try_cast({cell} as timestamp) end"


def plain_number(cell: str, decimal_comma: bool) -> str:
    value = f"try_cast({cell} as double)"
    if decimal_comma:
        return f"if(contains({cell}, '.'), null, {value})"  # the point may mark thousands
    return value


def whole(digits: str) -> str:
    return f"coalesce(try_cast({digits} as integer), 0)"


def flag(cell: str) -> str:
    return f"""case when lower({cell}) in {_YES} then 1 when lower({cell}) in {_NO} then 0
        else try_cast(replace({cell}, ',', '.') as double) end"""


def is_one_of(cell: str, kind: str, codes: Sequence[object]) -> str:
    """Whatever the case and the padding. 6 matches 6.0, and 1 matches true. `kind` is the column's SQL type."""
    texts = {" ".join(unicodedata.normalize("NFC", str(code)).lower().split()) for code in codes}
    texts = {re.sub(r"^(-?\d+)[.,]0+$", r"\1", text) for text in texts}
    if re.fullmatch(r"U?(TINYINT|SMALLINT|INTEGER|BIGINT)", kind) and all(map(str.isdecimal, texts)):
        return f"{cell} in ({', '.join(str(int(text)) for text in texts)})"  # far quicker
    texts |= {word for words in (_YES, _NO) if texts & set(words[:2]) for word in words}
    words = rf"trim(regexp_replace(nfc_normalize({cell}::varchar), '[\s\p{{Zs}}]+', ' ', 'g'))"
    text = rf"regexp_replace(lower({words}), '^(-?\d+)[.,]0+$', '\1')"
    return f"{text} in ({', '.join(map(literal, sorted(texts)))})"


def status(cell: str, kind: str, completed: Sequence[object] | None) -> str:
    """Its code, or null if it is blank. Beside the user's list of `completed` ones, no word means a ride."""
    word = f"regexp_replace(lower({cell}::varchar), '[^a-z]', '', 'g')"
    is_ride = is_one_of(cell, kind, completed) if completed else f"regexp_full_match({word}, '{_COMPLETED}')"
    return f"""case when {tidy(f"{cell}::varchar")} is null then null when {is_ride} then {COMPLETED}
        when regexp_matches({word}, '{_LOST}') then {LOST} when regexp_matches({word}, '{_CANCELLED}') then {CANCELLED}
        else {LOST if completed else OTHER_STATUS} end"""


def without_units(cell: str, role: str = "") -> str:
    """$12.50 or 12.50 kr as 12.50, and an accountant's (5) as -5."""
    bare = f"regexp_replace(replace({cell}, chr(8722), '-'), '{_NOT_THE_NUMBER}', '', 'g')"
    if role in _UNITS:
        bare = f"regexp_replace({bare}, '{_UNITS[role]}', '', 'g')"
    return rf"regexp_replace({bare}, '^\((.*)\)$', '-\1')"


def degrees(cell: str) -> str:
    """A coordinate never reaches a thousand, so its comma is always a decimal one."""
    values = (f"try_cast(replace({text}, ',', '.') as double)" for text in (cell, without_units(cell)))
    return f"coalesce({', '.join(values)})"


def number(role: str, decimal_comma: bool) -> str:
    """Only a value like 1,020 or 1.020 needs `decimal_comma` to settle it; any other shows its own marks."""
    bare = without_units(role, role)
    with_comma, with_point = f"translate({bare}, ',.', '.')", f"replace({bare}, ',', '')"
    value = rf"""try_cast(case
        when regexp_full_match({bare}, '{UNCLEAR_NUMBER}') then {with_comma if decimal_comma else with_point}
        when regexp_full_match({bare}, '-?[1-9]\d{{0,2}}(\.\d{{3}})+(,\d+)?|[+-]?\d*,\d+') then {with_comma}
        when regexp_full_match({bare}, '-?\d{{1,3}}(,\d{{2,3}})+(\.\d+)?') then {with_point}
        else {bare} end as double)"""
    if role == "seconds":
        return rf"if(regexp_full_match(seconds, '\d\d?:\d\d:\d\d'), epoch(try_cast(seconds as interval)), {value})"
    return value


def polyline_ends(cell: str, has_gaps: str) -> dict[str, str]:
    """Our columns from `[[lon, lat], ...]`. One point shows no trip, and a track with gaps no duration."""
    text = f"replace({cell}::varchar, ' ', '')"
    steps = f"(len(string_split({text}, '],[')) - 1)"
    point = r"\[([^\[\],]+),([^\[\],]+)\]"
    columns = {
        f"{end}_{axis}": f"try_cast(regexp_extract({text}, '{pattern}', {group}) as double)"
        for end, pattern in (("origin", rf"^\[{point}"), ("destination", rf",{point}\]$"))
        for group, axis in enumerate(("lon", "lat"), 1)
    }
    return columns | {"seconds": f"if(lower(trim({has_gaps}::varchar)) in {_YES}, null, {_POLYLINE_STEP_S} * {steps})"}


def short_number(cell: str) -> str:
    """One with no thousands mark."""
    return f"try_cast(replace({cell}, ',', '.') as double)"


def on_date(cell: str, midnight: pd.Timestamp, seconds: str) -> str:
    """A time of day as text that names the day too. `seconds` is SQL for a cell that counts from midnight."""
    text = tidy(f"{cell}::varchar")
    return f"""case when {seconds} >= 0 then (timestamp '{midnight}' + to_seconds({seconds}))::varchar
        when regexp_full_match({text}, '{TIME_OF_DAY}') then '{midnight:%Y-%m-%d} ' || {text} else {text} end"""


def as_clock(cell: str, seconds: str) -> str:
    """A count since midnight as a time of day, whose hours may run past 24."""
    return f"if({seconds} >= 0, to_seconds({seconds})::varchar, {cell}::varchar)"


def without_day_zero(cell: str) -> str:
    return f"regexp_replace({tidy(f'{cell}::varchar')}, '{DAY_ZERO}', '')"


def on_own_date(cell: str, date: str) -> str:
    """A time of day as text that names the day too, which another column holds, perhaps as a spreadsheet's number."""
    text, day = tidy(f"{cell}::varchar"), tidy(f"{date}::varchar")
    serial = rf"regexp_extract({day}, '^([3-5]\d)[,.''\p{{Zs}}]?(\d{{3}})([.,]\d+)?$', ['thousands', 'rest'])"
    day = rf"""if(({serial}).rest != '',
        (date '1899-12-30' + try_cast(({serial}).thousands || ({serial}).rest as integer))::varchar,
        regexp_replace({day}, '(?i)(,? |T)(0?0:00(:00(\.0+)?)?( ?(z|\+00(:00)?))?|12:00(:00)?\p{{Zs}}?am)$', ''))"""
    return f"if(regexp_full_match({text}, '{TIME_OF_DAY}'), {day} || ' ' || {text}, {text})"


def from_epoch(count: str) -> str:
    """The UTC time of a count of seconds, or of milli-, micro- or nanoseconds, told apart by size."""
    scale = f"""case when {count} >= 1e17 then 1e-3 when {count} >= 1e14 then 1
        when {count} >= 1e11 then 1e3 when {count} >= 1e8 then 1e6 end"""
    return f"make_timestamp(try_cast({count} * {scale} as bigint))"


def time_parts(cell: str) -> str:
    """A struct of the time's pieces, or null for a time that is one number."""
    words = rf"lower(regexp_replace({cell}, '\p{{Zs}}+', ' ', 'g'))"
    pieces = f"regexp_extract({words}, '{_DATE_CLOCK_ZONE}', {_PARTS})"
    return f"case when not regexp_full_match({cell}, '{_EPOCH}|{_SPREADSHEET_DAYS}') then {pieces} end"


def clock_time(cell: str, parts: str, date_order: str) -> str:
    """The time as written, whatever offset follows it. A service day's hours may run on, as in 25:10."""
    starts = {"day_first": ["%d %m"], "month_first": ["%m %d"], "year_first": []}[date_order]
    formats = ["%y %m %d", "%y %b %d"] if date_order == "year_first" else []
    formats += [f"{start} {year}" for start in (*starts, "%d %b", "%d %B", "%b %d", "%B %d") for year in ("%y", "%Y")]
    formats += ["%Y %m %d", "%Y %b %d", "%Y%m%d", "%Y%m%d%H%M%S"]
    noise = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(\d)(?:st|nd|rd|th)\b|(sep)t\b"
    date = rf"trim(regexp_replace(regexp_replace({parts}.date, '{noise}', '\1\2', 'g'), '[-/., ]+', ' ', 'g'))"
    hour, minute = whole(f"{parts}.hour"), whole(f"{parts}.minute")
    count = short_number(cell)
    return f"""case
        when {parts} is null and {count} < 1e5 then timestamp '1899-12-30' + to_seconds(round({count} * 86400))
        when {parts} is null then {from_epoch(count)}
        when {hour} < 48 and {minute} < 60 then try_strptime({date}, {formats})
            + to_hours(case {parts}.half when 'a' then {hour} % 12 when 'p' then {hour} % 12 + 12 else {hour} end)
            + to_minutes({minute})
            + to_seconds(coalesce(try_cast(replace({parts}.second, ',', '.') as double), 0)) end"""


def utc_offset(cell: str, parts: str) -> str:
    """Minutes east of UTC, or null for a time without a zone."""
    minutes = f"60 * {whole(f'{parts}.zone_hour')} + {whole(f'{parts}.zone_minute')}"
    return f"""case when {parts}.zone != '' then if({parts}.sign = '-', -1, 1) * ({minutes})
        when regexp_full_match({cell}, '{_EPOCH}') then 0 end"""


def is_date_only(cell: str, parts: str) -> str:
    is_whole_day = rf"regexp_full_match({cell}, '\d{{5}}([.,]0*)?')"
    return f"if({parts} is null, {is_whole_day}, {parts}.hour = '' and not regexp_full_match({cell}, '[0-9]{{14}}'))"


def local_time(utc: str, zone: str, first_year: int, last_year: int) -> str:
    """UTC to a zone's clock. A search of the zone's few clock changes is far quicker than DuckDB's `timezone`."""
    instants = pd.date_range(f"{first_year}", f"{last_year + 1}", freq="15min", unit="us")
    clocks = instants.tz_localize("UTC").tz_convert(zone).tz_localize(None)
    offsets = (clocks - instants).to_numpy().view(np.int64)

    def search(changes: np.ndarray) -> str:
        if len(changes) == 1:
            return str(offsets[changes[0]])
        early, late = np.array_split(changes, 2)
        return f"if({utc} < timestamp '{instants[late[0]]}', {search(early)}, {search(late)})"

    changes = np.flatnonzero(np.diff(offsets, prepend=offsets[0] - 1))
    return f"make_timestamp(epoch_us({utc}) + {search(changes)})"
