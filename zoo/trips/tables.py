"""Opening a parquet file, CSV file or DataFrame in DuckDB, as the view `raw` with our column names."""

import csv
import glob
import itertools
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from zoo.errors import ZooError
from zoo.trips.files import is_parquet, open_text
from zoo.trips.layouts import Layout, Match, best_match
from zoo.trips.options import Options

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 100
_LONGEST_LINE = 1 << 16
_SPARE_COLUMNS = 8  # read past the header's last column, to notice values there


@dataclass(frozen=True)
class Table:
    """An open table. `db` holds it as `raw`, in the types that the file has."""

    db: duckdb.DuckDBPyConnection
    name: str
    layout: Layout
    header: list[str]
    names: dict[str, str]  # our name -> the file's
    stored_zones: dict[str, str]  # our name -> the time zone stored with a zone-aware column


@contextmanager
def open_table(part: Path | pd.DataFrame, options: Options) -> Iterator[Table]:
    name = "The DataFrame" if isinstance(part, pd.DataFrame) else str(part)
    with tempfile.TemporaryDirectory(prefix="dispatch-zoo-") as scratch:
        offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        with duckdb.connect(config={**offline, "temp_directory": scratch}) as db:
            db.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
            try:
                if isinstance(part, pd.DataFrame):
                    header, match, schema = _open_frame(db, part, name, options)
                elif is_parquet(part):
                    header, match, schema = _open_parquet(db, part, options)
                else:
                    header, match, schema = _open_csv(db, part, options, Path(scratch) / "rows.csv")
                names = {role: header[position].strip() for role, position in match.positions.items()}
                zones = {column.name: column.type.tz for column in schema if getattr(column.type, "tz", None)}
                yield Table(db, name, match.layout, header, names, zones)
            except (duckdb.Error, pa.ArrowException, csv.Error, OSError) as error:
                raise ZooError(f"{name} is damaged or cut off: {str(error).splitlines()[0]}") from error


def _lacks_columns(match: Match, header: Sequence[str], name: object) -> ZooError:
    return ZooError(
        f"{name} has no column for {', '.join(match.missing)}. Columns found: {', '.join(header) or 'none'}. "
        "Name yours with data.columns, as in {request_time: started_at}."
    )


def _require(match: Match, header: Sequence[str], name: object) -> Match:
    if match.missing:
        raise _lacks_columns(match, header, name)
    if match.repeated:
        raise ZooError(f"{name} has two columns for {match.repeated[0]}. Columns found: {', '.join(header)}.")
    return match


def _open_frame(
    db: duckdb.DuckDBPyConnection, frame: pd.DataFrame, name: str, options: Options
) -> tuple[list[str], Match, pa.Schema]:
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index()
    header = [str(column) for column in frame.columns]
    match = _require(best_match(header, options.columns), header, name)
    table = pa.table({role: _to_arrow(frame.iloc[:, position]) for role, position in match.positions.items()})
    db.register("raw", table)
    return header, match, table.schema


def _to_arrow(column: pd.Series) -> pa.Array:
    return pa.array(column.astype("string") if column.dtype == object else column)  # objects may be of mixed types


def _open_parquet(db: duckdb.DuckDBPyConnection, path: Path, options: Options) -> tuple[list[str], Match, pa.Schema]:
    schema = pq.read_schema(path)
    match = _require(best_match(schema.names, options.columns), schema.names, path)
    selection = ", ".join(f"#{position + 1} as {role}" for role, position in match.positions.items())
    db.read_parquet(glob.escape(str(path.absolute())), hive_partitioning=False).select(selection).create_view("raw")
    return schema.names, match, pa.schema([schema.field(at).with_name(role) for role, at in match.positions.items()])


def _open_csv(
    db: duckdb.DuckDBPyConnection, path: Path, options: Options, copy: Path
) -> tuple[list[str], Match, pa.Schema]:
    # DuckDB gets a UTF-8 copy of the rows: it knows three encodings, and has nothing left to guess.
    line_count = quote_count = 0
    with open_text(path, options.encoding) as text, copy.open("w", encoding="utf-8", newline="") as rows:
        header, separator, match, header_line = _find_header(text, path, options)
        while chunk := text.read(1 << 22):
            rows.write(chunk)
            line_count += chunk.count("\n")
            quote_count += chunk.count('"')
    width = len(header)
    try:
        # Short rows can be padded in parallel only where every line end ends a row.
        _load_cells(db, copy, separator, match, width, parallel=quote_count == 0)
    except duckdb.Error:
        _refuse_broken_rows(copy, path, separator, width, header_line)
        raise
    [(row_count, overflows)] = db.sql("select count(*), bool_or(overflows) from cells").fetchall()
    if overflows or quote_count % 2 or (quote_count and row_count != line_count):
        _refuse_broken_rows(copy, path, separator, width, header_line)
    if overflows:
        raise ZooError(f"{path} has more values in a row than columns in its header. Remove any spaces before quotes.")
    roles = list(match.positions)
    db.execute(f"delete from cells where if({roles[0]} >= '!', false, trim(concat({', '.join(roles)})) = '')")
    db.execute("create view raw as select * exclude (overflows) from cells")
    return header, match, pa.schema([])


def _load_cells(
    db: duckdb.DuckDBPyConnection, rows: Path, separator: str, match: Match, width: int, parallel: bool
) -> None:
    """Create `cells`: our columns as text, and whether each row has values past the header's last column."""
    names = [f"c{position}" for position in range(width + _SPARE_COLUMNS)]
    ours = ", ".join(f"{names[position]} as {role}" for role, position in match.positions.items())
    spare = ", ".join(names[width:])
    db.execute(
        f"""create table cells as
        select {ours}, if(coalesce({spare}) is null, false, trim(concat({spare})) != '') as overflows
        from read_csv($path, columns=$columns, delim=$separator, header=false, auto_detect=false, strict_mode=false,
                      null_padding=true, parallel=$parallel, quote='"', escape='"', comment='', new_line='\\n')""",
        {
            "path": glob.escape(str(rows)),
            "columns": dict.fromkeys(names, "varchar"),
            "separator": separator,
            "parallel": parallel,
        },
    )


def _find_header(text: TextIO, path: Path, options: Options) -> tuple[list[str], str, Match, int]:
    """Read up to the first line that names a layout's columns. Returns its names, separator, match and line number."""
    nearest: tuple[list[str], Match] = [], best_match([], options.columns)
    for number in range(1, _HEADER_WITHIN_LINES + 1):
        line = text.readline(_LONGEST_LINE)
        if "\0" in line:
            raise UnicodeError
        for separator in filter(line.__contains__, _SEPARATORS):
            header = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            while header and not header[-1].strip():
                header.pop()
            match = best_match(header, options.columns)
            if not match.missing:
                return header, separator, _require(match, header, path), number
            if match.rank > nearest[1].rank or (len(nearest[0]) < 2 and not re.match(r'"?sep=', line)):
                nearest = header, match
    raise _lacks_columns(nearest[1], nearest[0], path)


def _refuse_broken_rows(copy: Path, path: Path, separator: str, width: int, header_line: int) -> None:
    """Name the first line with too many values or an unclosed quote. A line break inside closed quotes is fine."""
    with copy.open(encoding="utf-8") as text:
        last_row = ["\n", separator * width]  # for a quote left open on the last line to swallow
        rows = csv.reader(itertools.chain(text, last_row), delimiter=separator, skipinitialspace=True)
        line = header_line + 1
        unclosed = "a quote is never closed, and swallows the rows after it."
        try:
            for row in rows:
                if any("\n" in cell and cell.count(separator) >= width - 1 for cell in row):
                    raise ZooError(f"{path}, row {line}: {unclosed}")
                if any(cell.strip() for cell in row[width:]):
                    raise ZooError(
                        f"{path}, row {line}: more values than the header's {width} columns. "
                        f"Put quotes round values that hold {separator!r}."
                    )
                line = header_line + rows.line_num + 1
        except csv.Error:  # the cell outgrew the csv module's limit
            raise ZooError(f"{path}, row {line}: {unclosed}") from None
