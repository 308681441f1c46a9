"""Read, build tuples and train at the NondBREM paper's scale: 20 million orders from 50,000 vehicles over 8 weeks.

    python benchmarks/paper_scale.py                    # 2 and 20 million orders, from trips and from a GPS log
    python benchmarks/paper_scale.py 2 --source gps

The data is generated. A smaller size has fewer vehicles in the same city and weeks. The GPS log holds two vacant fixes
for each order. Each run has a process of its own, so that its peak memory is its own. Times are CPU seconds.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path

import duckdb

DAYS, ORDERS_PER_VEHICLE = 56, 400
TRAINING = [
    "model=nondbrem",
    "trainer.max_epochs=3",
    "validation.every=3",
    "data.test_days=14",
    "data.validation_days=1",
]
# A vehicle takes an order every 40 minutes of its daily shift, each from near the end of the last one.
RIDES = """
    create macro chance(key, salt) as hash(key, salt) % 1000000 / 1e6;
    create macro lat(key) as 30.5 + 0.09 * (chance(key, 1) + chance(key, 2));
    create macro lon(key) as 104 + 0.10 * (chance(key, 3) + chance(key, 4));
    create view rides as select ride, ride // ({vehicles} * {days}) as turn, ride % {vehicles} as vehicle_id,
        ride - {vehicles} * {days} as last_ride,
        timestamp '2021-09-06' + to_days((ride // {vehicles} % {days})::integer) + to_seconds(round(
            1200 + 32400 * (chance(vehicle_id, 5) + chance(vehicle_id, 6)) + 2400 * turn + 120 * chance(ride, 7)
        )) as request_time,
        lat(last_ride) + 0.004 * chance(ride, 8) as origin_lat, lon(last_ride) + 0.004 * chance(ride, 9) as origin_lon,
        lat(ride) as destination_lat, lon(ride) as destination_lon,
        sqrt((111 * (destination_lat - origin_lat)) ** 2 + (96 * (destination_lon - origin_lon)) ** 2) as km
    from range({orders}) as rides(ride)
"""
ORDERS = """
    select ride as order_id, vehicle_id, request_time, origin_lat, origin_lon, destination_lat, destination_lon,
        request_time + to_seconds(round(120 + 90 * least(km, 14))) as dropoff_time, round(8 + 2 * km, 1) as price
    from rides
"""
FIXES = """
    select vehicle_id, request_time - to_minutes(early) as time, origin_lat as lat, origin_lon as lon
    from rides, (values (4), (12)) as fixes(early)
"""


def generate(orders: int, folder: Path, with_log: bool) -> None:
    db = duckdb.connect().execute("set enable_progress_bar = false")
    db.execute(RIDES.format(orders=orders, vehicles=orders // ORDERS_PER_VEHICLE, days=DAYS))
    db.sql(ORDERS).write_parquet(str(folder / "orders.parquet"))
    if with_log:
        db.sql(FIXES).write_parquet(str(folder / "gps.parquet"))


def measure(source: str, orders: int, folder: Path) -> str:
    from zoo.cli.config import read_config
    from zoo.cli.display import make_console
    from zoo.cli.train import build_run
    from zoo.evaluation.dataset import read_data, split_dataset
    from zoo.sim.scenarios import scenario_from

    __import__("zoo.training.run")  # Lightning's import is not part of any stage
    out = folder / source
    out.mkdir()
    data = {
        "trips": [f"data.path={folder / 'orders.parquet'}", f"scenario.vehicles={orders // ORDERS_PER_VEHICLE}"],
        "gps": ["data=gps", f"data.path={folder / 'gps.parquet'}", f"data.orders={folder / 'orders.parquet'}"],
    }
    config = read_config("train", [*TRAINING, *data[source], f"out={out}", f"datamodule.folder={out}"])
    marks = [time.process_time()]
    trips, log = read_data(config["data"])
    assert trips is not None and len(trips) == orders
    marks.append(time.process_time())
    dataset = split_dataset(trips, log, config["data"], None)
    del trips, log
    scenario = scenario_from(config["scenario"]).resolve(dataset.city)
    marks.append(time.process_time())
    run = build_run(config, dataset, scenario, make_console(quiet=True))
    run.source.setup("fit")
    marks.append(time.process_time())
    run.fit()
    marks.append(time.process_time())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    seconds = " | ".join(f"{after - before:.0f} s" for before, after in pairwise(marks))
    return f"| {source} | {orders / 1e6:g} M | {seconds} | {peak:.1f} GB |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("millions", nargs="*", type=float, default=[2, 20])
    parser.add_argument("--source", nargs="+", choices=["trips", "gps"], default=["trips", "gps"])
    arguments = parser.parse_args()
    print("| Source | Orders | Read | Fit and place | Tuples | 3 epochs | Peak memory |\n" + "|---" * 7 + "|")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for orders in (round(millions * 1e6) for millions in arguments.millions):
            with tempfile.TemporaryDirectory() as folder:
                pool.submit(generate, orders, Path(folder), "gps" in arguments.source).result()
                for source in arguments.source:
                    print(pool.submit(measure, source, orders, Path(folder)).result(), flush=True)


if __name__ == "__main__":
    main()
