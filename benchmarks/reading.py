"""Time `read_trips` on generated parquet against a bare DuckDB read of the same columns into pandas.

    python benchmarks/reading.py              # 2 and 20 million rows
    python benchmarks/reading.py 2 --csv      # 2 million, also as CSV

Rows are in random order over 8 weeks, the worst case for the sort that `read_trips` does and the bare read does not.
Each read has a process of its own, so that its peak memory is its own.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import duckdb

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


def connect() -> duckdb.DuckDBPyConnection:
    return duckdb.connect().execute("set enable_progress_bar = false")


def generate(columns: str, rows: int, path: Path) -> None:
    table = connect().sql(f"select {columns} from range({rows}) as rows(row)")
    (table.write_csv if path.suffix == ".csv" else table.write_parquet)(str(path))


def measure(path: Path, bare: bool) -> tuple[float, float]:
    """Seconds, and the process's peak memory in GB."""
    started = time.perf_counter()
    table = connect().execute("from query_table(?)", [str(path)]).df() if bare else read_trips(path)
    seconds = time.perf_counter() - started
    assert len(table)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("millions", nargs="*", type=float, default=[2, 20])
    parser.add_argument("--csv", action="store_true")
    arguments = parser.parse_args()
    print("| File | Rows | Bare DuckDB | `read_trips` | Ratio | Peak memory |\n|---|---|---|---|---|---|")
    fresh_processes = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, fresh_processes as pool:
        for suffix in ["parquet", "csv"] if arguments.csv else ["parquet"]:
            for layout, columns in LAYOUTS.items():
                for millions in arguments.millions:
                    path = Path(folder) / f"trips.{suffix}"
                    pool.submit(generate, columns, int(millions * 1e6), path).result()
                    bare, _ = pool.submit(measure, path, True).result()
                    ours, memory = pool.submit(measure, path, False).result()
                    figures = f"{bare:.2f} s | {ours:.2f} s | {ours / bare:.1f} | {memory:.1f} GB"
                    print(f"| {layout}, {suffix} | {millions:g} M | {figures} |", flush=True)


if __name__ == "__main__":
    main()
