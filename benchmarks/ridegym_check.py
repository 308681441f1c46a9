"""Pooling policies beside `nearest` in ride-gym's simulator, on the evaluation windows of the real test day.

python benchmarks/ridegym_check.py triple_bert-manhattan [myopic ...] [--data FOLDER]      # needs the `bench` extra
"""

import argparse
from functools import cache, partial

import pandas as pd

import zoo
from zoo.city import place_trips
from zoo.interop.ridegym import city_network, env_like, play
from zoo.trips import download_neuradp

TEST_DAY = "2016-01-08"  # the date that NeurADP's day 8 is read as


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("policies", nargs="+")
    parser.add_argument("--data", help="a copy of the NeurADP days; by default they are downloaded")
    parser.add_argument("--scenario", default="pooling")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--windows", type=int, default=4)
    options = parser.parse_args()

    city, scenario = zoo.load_city("manhattan"), zoo.load_scenario(options.scenario)
    (day,) = place_trips(city, zoo.read_trips(options.data or download_neuradp(), start=TEST_DAY, end=TEST_DAY))
    windows = [
        (seed, window)
        for seed in range(options.seeds)
        for window in list(scenario.simulators(city, day, seed))[: options.windows]
    ]
    network_at = cache(partial(city_network, city))
    print(f"ride-gym, {len(windows)} windows of `{scenario.name}` on NeurADP day 8\n")
    print(
        "| Policy | Orders served | Share | Their direct time, h | Wait, min | Detour, min |\n|---|---|---|---|---|---|"
    )
    for name in dict.fromkeys(["nearest", *options.policies]):
        policy, rows = zoo.load(name, scenario=scenario), []
        for number, (seed, window) in enumerate(windows):
            start = pd.Timestamp(day.date) + pd.Timedelta(minutes=window.start_minute + 1)
            rows.append(play(policy, env_like(window, network_at(window.hour)), start, 1000 * seed + number))
        runs = pd.DataFrame(rows)
        served = runs["served"].sum()
        assert served == runs["assigned"].sum(), "ride-gym dropped an assignment"
        wait, detour = (runs[key] @ runs["served"] / served for key in ("wait_min", "detour_min"))
        cells = f"{served:,} | {served / runs['orders'].sum():.1%} | {runs['direct_min'].sum() / 60:,.0f}"
        print(f"| `{name}` | {cells} | {wait:.2f} | {detour:.2f} |")


if __name__ == "__main__":
    main()
