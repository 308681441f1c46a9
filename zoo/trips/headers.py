"""Finding where a text file's table starts, how its cells are separated, and what its columns are."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from zoo.errors import ZooError
from zoo.trips.layouts import GPS, LAYOUTS, TIMES, Layout, Match, best_match
from zoo.trips.options import Options

WITHIN_LINES = 100
_SEPARATORS = "\t;|, "  # a comma may be a decimal one and a space part of a time, so these come last


class LacksColumnsError(ZooError):
    """A table has none of the layouts."""

    def __init__(self, message: str, columns_matched: int = 0) -> None:
        super().__init__(message)
        self.columns_matched = columns_matched


@dataclass(frozen=True)
class Header:
    names: list[str]
    match: Match
    separator: str = ""
    lines_above_rows: int = 0


def match_names(names: Sequence[str], table: str, options: Options, layouts: Sequence[Layout]) -> Header:
    """For a table whose column names are known. `options.header` replaces them."""
    columns = options.columns
    if options.header is not None:
        if len(names) < len(options.header):
            raise LacksColumnsError(f"data.columns lists {len(options.header)} columns, and {table} has {len(names)}.")
        names = [*options.header, *[""] * (len(names) - len(options.header))]
        columns = {name: name for name in options.header if name and name not in options.keep}
    match = best_match(names, columns, layouts)
    if match.missing:
        raise _lacks_columns(match, names, table)
    if match.repeated:
        raise ZooError(f"{table} has two columns for {match.repeated[0]}. Columns found: {', '.join(names)}.")
    return Header(list(names), match)


def find_header(lines: list[str], table: str, options: Options, layouts: Sequence[Layout]) -> Header:
    """The first of a file's first `lines` that names a layout's columns."""
    if options.header is not None:
        return _by_position(lines, table, options, layouts)
    nearest: tuple[list[str], Match] = [], best_match([], options.columns, layouts)
    for number, line in enumerate(lines, 1):
        for separator in filter(line.__contains__, _SEPARATORS):
            names = _cells(line, separator)
            while names and not names[-1].strip():
                names.pop()
            match = best_match(names, options.columns, layouts)
            if not match.missing:
                return Header(names, match_names(names, table, options, layouts).match, separator, number)
            is_first = len(nearest[0]) < 2 and not re.match(r'"?sep=', line)
            if separator != " " and (match.rank > nearest[1].rank or is_first):
                nearest = names, match
    first_cells = re.split(r'[\s,;|"]+', next(filter(str.strip, lines), "").strip())
    figures = [cell for cell in first_cells if re.fullmatch(r"-?\d[\d.:/TZ+-]*", cell)]
    if layouts is LAYOUTS and not nearest[1].positions and len(figures) > max(2, len(first_cells) / 2):
        raise LacksColumnsError(
            f"{table} has no header row. List its columns by position in data.columns, with null to skip one, as in "
            "[order_id,pickup_time,dropoff_time,origin_lon,origin_lat,destination_lon,destination_lat,null] or "
            "[lat,lon,occupied,time]."
        )
    raise _lacks_columns(nearest[1], nearest[0], table)


def _by_position(lines: list[str], table: str, options: Options, layouts: Sequence[Layout]) -> Header:
    assert options.header is not None
    widths = {}
    for separator in _SEPARATORS:
        counts = Counter(len(_cells(line, separator)) for line in lines if line.strip())
        widths[separator] = max(counts, key=lambda width: (counts[width], width), default=0)
    # Spaces split only what nothing else does; otherwise those inside times would make up for a missing column.
    usable = [mark for mark in _SEPARATORS if widths[mark] >= len(options.header) and (mark != " " or widths[","] < 4)]
    separator = (
        usable[0] if usable else max(_SEPARATORS[:-1] if widths[","] > 1 else _SEPARATORS, key=widths.__getitem__)
    )
    header = match_names([""] * widths[separator], table, options, layouts)
    time = next(position for role, position in header.match.positions.items() if role in TIMES)

    def is_row(line: str) -> bool:  # and not a title, or a header that the list replaces
        cells = _cells(line, separator)
        return len(cells) > max(time, 3) and bool(re.search(r"\d", cells[time]))

    first_row = next((number for number, line in enumerate(lines) if is_row(line)), 0)
    return Header(header.names, header.match, separator, first_row)


def _cells(line: str, separator: str) -> list[str]:
    line = line.strip() if separator == " " else line
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _lacks_columns(match: Match, names: Sequence[str], table: str) -> LacksColumnsError:
    found = f"Columns found: {', '.join(filter(None, names)) or 'none'}."
    if match.layout not in LAYOUTS:
        wanted = " or ".join(match.layout.names[match.missing[0]].split())
        return LacksColumnsError(f"{table} needs a column named {wanted}. {found}")
    example = "{vehicle_id: taxi}" if match.layout is GPS else "{request_time: started_at}"
    return LacksColumnsError(
        f"{table} has no column for {', '.join(match.missing)}. {found} Name yours with data.columns, as in {example}.",
        len(match.positions),
    )
