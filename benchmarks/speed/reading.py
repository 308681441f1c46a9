"""`read_trips` on generated files, beside a bare DuckDB read of the same columns into pandas.

Rows are in random order over 8 weeks, the worst case for the sort that `read_trips` does and the bare read does not.
"""

import os
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import duckdb

from benchmarks.speed.measure import Cost, Table, at_most, cost, figure, in_fresh_process, new_path
from zoo.trips import read_trips

_TIMES = "timestamp '2024-01-01' + to_seconds((hash(row) % (56 * 86400))::bigint)"
_DEGREES = "(hash(row, {}) % 20000) / 1e5"
LAYOUTS = {
    "coordinates": f"""row::bigint as order_id, {_TIMES} as request_time,
        40.6 + {_DEGREES.format(1)} as origin_lat, -74.0 + {_DEGREES.format(2)} as origin_lon,
        40.6 + {_DEGREES.format(3)} as destination_lat, -74.0 + {_DEGREES.format(4)} as destination_lon,
        request_time + to_seconds((60 + hash(row, 5) % 1800)::bigint) as dropoff_time,
        (hash(row, 6) % 5000) / 100 as price""",
    "TLC zones": f"""{_TIMES} as request_datetime,
        request_datetime + to_seconds((hash(row, 1) % 600)::bigint) as pickup_datetime,
        pickup_datetime + to_seconds((60 + hash(row, 2) % 1800)::bigint) as dropoff_datetime,
        (1 + hash(row, 3) % 265)::integer as PULocationID, (1 + hash(row, 4) % 265)::integer as DOLocationID,
        (hash(row, 5) % 5000) / 100 as base_passenger_fare""",
}


def reading(quick: bool) -> Iterator[Table]:
    yield _table("reading", (2000,) if quick else (200_000, 2_000_000), "parquet", "csv")


def reading_20m(quick: bool) -> Iterator[Table]:
    yield _table("reading_20m", (2000,) if quick else (20_000_000,), "parquet")


def connect() -> duckdb.DuckDBPyConnection:
    return duckdb.connect().execute("set enable_progress_bar = false")


def _table(name: str, sizes: tuple[int, ...], *formats: str) -> Table:
    table = Table(name, "Layout", "Rows", "Bare DuckDB", "`read_trips`", "Ratio", "Peak memory")
    del os.environ["OMP_NUM_THREADS"]
    for suffix, (layout, columns), rows in product(formats, LAYOUTS.items(), sizes):
        path = new_path(f"trips.{suffix}")
        connect().execute(f"copy (select {columns} from range({rows}) as rows(row)) to '{path}'")
        bare, ours = (in_fresh_process(_read, path, is_bare) for is_bare in (True, False))
        ratio = ours.seconds / bare.seconds
        judged = at_most(ratio, 3) if rows > 1e6 else figure(ratio)
        table.add(f"{layout}, {suffix}", rows, bare.time, ours.time, judged, ours.memory)
    return table


def _read(path: Path, is_bare: bool) -> Cost:
    return cost(lambda: connect().execute("from query_table(?)", [str(path)]).df() if is_bare else read_trips(path))
