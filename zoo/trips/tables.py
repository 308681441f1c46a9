"""Opening a file or DataFrame in DuckDB, as the view `raw` with our column names."""

import csv
import glob
import itertools
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from zoo.errors import ZooError
from zoo.trips import spellings
from zoo.trips.files import File, open_bytes, open_text
from zoo.trips.headers import WITHIN_LINES, Header, LacksColumnsError, find_header, match_names
from zoo.trips.layouts import GPS, LAYOUTS, Layout, plain
from zoo.trips.options import Options

SAMPLE_ROWS = 2000
_LONGEST_LINE = 1 << 16
_SPARE_COLUMNS = 8  # read past the header's last column, to notice values there


@dataclass(frozen=True)
class Table:
    """An open table. `db` holds the rows that `keep` leaves as `raw`, in the types that the file has."""

    db: duckdb.DuckDBPyConnection
    name: str
    layout: Layout
    header: list[str]
    names: dict[str, str]  # our name -> the file's
    stored_zones: dict[str, str]  # our name -> the time zone stored with a zone-aware column
    row_count: int  # before `keep`
    kept_by: list[str]  # those of `keep`'s columns that the table has

    def ask(self, query: str) -> tuple[Any, ...]:
        """The one row of a query."""
        return self.db.sql(query).fetchall()[0]

    def types(self, view: str) -> dict[str, str]:
        return _types(self.db, view)


def _types(db: duckdb.DuckDBPyConnection, view: str) -> dict[str, str]:
    relation = db.table(view)
    return dict(zip(relation.columns, map(str, relation.types), strict=True))


@contextmanager
def open_table(part: File | pd.DataFrame, options: Options, layouts: Sequence[Layout] = LAYOUTS) -> Iterator[Table]:
    name = part.attrs.get("file", "The DataFrame") if isinstance(part, pd.DataFrame) else str(part)
    with tempfile.TemporaryDirectory(prefix="dispatch-zoo-") as scratch:
        offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        with duckdb.connect(config={**offline, "temp_directory": scratch}) as db:
            db.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
            # It turns a long `in` list into a join, after which the threads' timing decides the order of the rows.
            db.execute("set disabled_optimizers = 'in_clause'")
            try:
                if isinstance(part, pd.DataFrame):
                    header, schema = _open_frame(db, part, name, options, layouts)
                elif part.kind == "parquet":
                    header, schema = _open_parquet(db, part, options, layouts, Path(scratch) / "rows.parquet")
                else:
                    header, schema = _open_csv(db, part, options, layouts, Path(scratch) / "rows.csv")
                match = header.match
                names = {role: header.names[position].strip() for role, position in match.positions.items()}
                columns = {role: role for role in names}
                if "polyline" in names:
                    columns |= spellings.polyline_ends(columns.pop("polyline"), columns.pop("has_gaps", "false"))
                if match.layout is GPS and "vehicle_id" not in names:
                    columns["vehicle_id"] = spellings.literal(_vehicle_named_by(part))
                kept_by = _create_raw(db, columns, options)
                [(row_count,)] = db.sql("select count(*) from source").fetchall()
                zones = {column.name: column.type.tz for column in schema if getattr(column.type, "tz", None)}
                yield Table(db, name, match.layout, header.names, names, zones, row_count, kept_by)
            except (duckdb.Error, pa.ArrowException, csv.Error, OSError) as error:
                raise ZooError(f"{name} is damaged or cut off: {str(error).splitlines()[0]}") from error


def _vehicle_named_by(part: File | pd.DataFrame) -> str:
    if isinstance(part, pd.DataFrame):
        raise LacksColumnsError("The DataFrame is a GPS log with no column for vehicle_id.")
    if part.sheet is not None:
        return f"{Path(part.path.name).stem} {part.sheet}"
    return Path(part.path.name.removesuffix(".gz")).stem


def _wanted(header: Header, table: str, options: Options) -> dict[str, int]:
    """The position of each column to read: ours, and `keep_0`, `keep_1` and so on for those that `keep` looks at."""
    wanted, found = dict(header.match.positions), list(map(plain, header.names))
    for number, column in enumerate(options.keep):
        position = found.index(plain(column)) if plain(column) in found else header.match.positions.get(column)
        if position is not None:
            wanted[f"keep_{number}"] = position
        elif not options.has_orders_file:
            raise LacksColumnsError(
                f"{table} has no column {column} for data.keep. Columns found: {', '.join(header.names)}."
            )
    return wanted


def _create_raw(db: duckdb.DuckDBPyConnection, columns: dict[str, str], options: Options) -> list[str]:
    """From the view `source`. Returns the columns that `keep` found."""
    types = _types(db, "source")
    conditions = {
        column: spellings.is_one_of(cell, types[cell], values)
        for number, (column, values) in enumerate(options.keep.items())
        if (cell := f"keep_{number}") in types
    }
    selection = ", ".join(f"{sql} as {role}" for role, sql in columns.items())
    db.execute(
        f"create view raw as select {selection} from source where {' and '.join(['true', *conditions.values()])}"
    )
    return list(conditions)


def _open_frame(
    db: duckdb.DuckDBPyConnection, frame: pd.DataFrame, name: str, options: Options, layouts: Sequence[Layout]
) -> tuple[Header, pa.Schema]:
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index()
    header = match_names([str(column) for column in frame.columns], name, options, layouts)
    table = pa.table({role: _to_arrow(frame.iloc[:, at]) for role, at in _wanted(header, name, options).items()})
    db.register("source", table)
    return header, table.schema


def _to_arrow(column: pd.Series) -> pa.Array:
    return pa.array(column.astype("string") if column.dtype == object else column)  # objects may be of mixed types


def _open_parquet(
    db: duckdb.DuckDBPyConnection, file: File, options: Options, layouts: Sequence[Layout], copy: Path
) -> tuple[Header, pa.Schema]:
    path = file.path
    if not isinstance(path, Path):  # in an archive
        with open_bytes(path) as member, copy.open("wb") as unpacked:
            shutil.copyfileobj(member, unpacked)
        path = copy
    schema = pq.read_schema(path)
    header = match_names(schema.names, str(file), options, layouts)
    wanted = _wanted(header, str(file), options)
    # Until 2025 pyarrow marked every time of day as UTC, though Arrow's have no zone.
    casts = {role: "::time" * pa.types.is_time(schema.field(position).type) for role, position in wanted.items()}
    selection = ", ".join(f"#{position + 1}{casts[role]} as {role}" for role, position in wanted.items())
    db.read_parquet(glob.escape(str(path.absolute())), hive_partitioning=False).select(selection).create_view("source")
    return header, pa.schema([schema.field(position).with_name(role) for role, position in wanted.items()])


def _open_csv(
    db: duckdb.DuckDBPyConnection, file: File, options: Options, layouts: Sequence[Layout], copy: Path
) -> tuple[Header, pa.Schema]:
    # DuckDB gets a UTF-8 copy of the rows: it knows three encodings, and has nothing left to guess.
    line_count = quote_count = 0
    with open_text(file, options.encoding) as text, copy.open("w", encoding="utf-8", newline="") as rows:
        lines = [text.readline(_LONGEST_LINE) for _ in range(WITHIN_LINES)]
        if "\0" in next(filter(str.strip, lines), ""):
            raise UnicodeError
        header = find_header(lines, str(file), options, layouts)
        chunk = "".join(lines[header.lines_above_rows :])
        while chunk := chunk + text.read(1 << 22) + text.readline():
            if header.separator == " ":  # columns may be lined up with several
                chunk = re.sub(r"(?m)^ +|(?<= ) +", "", chunk)
            rows.write(chunk)
            line_count += chunk.count("\n")
            quote_count += chunk.count('"') if '"' in chunk else 0  # finding none is far quicker than counting
            chunk = ""
    wanted = _wanted(header, str(file), options)
    try:
        # Short rows can be padded in parallel only where every line end ends a row.
        _load_cells(db, copy, header, wanted, parallel=quote_count == 0)
    except duckdb.Error:
        _refuse_broken_rows(copy, file, header)
        raise
    [(row_count, overflows)] = db.sql("select count(*), bool_or(overflows) from cells").fetchall()
    if overflows or quote_count % 2 or (quote_count and row_count != line_count):
        _refuse_broken_rows(copy, file, header)
    if overflows:
        raise ZooError(f"{file} has more values in a row than columns in its header. Remove any spaces before quotes.")
    roles = list(wanted)
    db.execute(f"delete from cells where if({roles[0]} >= '!', false, trim(concat({', '.join(roles)})) = '')")
    db.execute("create view source as select * exclude (overflows) from cells")
    return header, pa.schema([])


def _load_cells(
    db: duckdb.DuckDBPyConnection, rows: Path, header: Header, wanted: dict[str, int], parallel: bool
) -> None:
    """Create `cells`: the wanted columns as text, and whether each row has values past the header's last column."""
    width = len(header.names)
    names = [f"c{position}" for position in range(width + _SPARE_COLUMNS)]
    ours = ", ".join(f"{names[position]} as {role}" for role, position in wanted.items())
    spare = ", ".join(names[width:])
    db.execute(
        f"""create table cells as
        select {ours}, if(coalesce({spare}) is null, false, trim(concat({spare})) != '') as overflows
        from read_csv($path, columns=$columns, delim=$separator, header=false, auto_detect=false, strict_mode=false,
                      null_padding=true, parallel=$parallel, quote='"', escape='"', comment='', new_line='\\n')""",
        {
            "path": glob.escape(str(rows)),
            "columns": dict.fromkeys(names, "varchar"),
            "separator": header.separator,
            "parallel": parallel,
        },
    )


def _refuse_broken_rows(copy: Path, file: File, header: Header) -> None:
    """Name the first line with too many values or an unclosed quote. A line break inside closed quotes is fine."""
    separator, width = header.separator, len(header.names)
    with copy.open(encoding="utf-8") as text:
        last_row = ["\n", separator * width]  # for a quote left open on the last line to swallow
        rows = csv.reader(itertools.chain(text, last_row), delimiter=separator, skipinitialspace=True)
        line = header.lines_above_rows + 1
        unclosed = "a quote is never closed, and swallows the rows after it."
        try:
            for row in rows:
                if any("\n" in cell and cell.count(separator) >= width - 1 for cell in row):
                    raise ZooError(f"{file}, row {line}: {unclosed}")
                if any(cell.strip() for cell in row[width:]):
                    raise ZooError(
                        f"{file}, row {line}: more values than the table's {width} columns. "
                        f"Put quotes round values that hold {separator!r}."
                    )
                line = header.lines_above_rows + rows.line_num + 1
        except csv.Error:  # the cell outgrew the csv module's limit
            raise ZooError(f"{file}, row {line}: {unclosed}") from None
