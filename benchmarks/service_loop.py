"""Hailing and street policies in a service loop on real Manhattan requests, beside a nearest-car matching.

python -m benchmarks.service_loop [POLICY ...] [--data FOLDER]
"""

import argparse

import zoo
from tests.dispatch.policies import single_ride_policies
from tests.dispatch.service_loop import nearest_car, serve
from zoo.trips import download_neuradp, spread

TEST_DAY = "2016-01-08"  # the date that NeurADP's day 8 is read as
HOURS = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("policies", nargs="*", help="by default, every published hailing or street model and rule")
    parser.add_argument("--data", help="a copy of the NeurADP days; by default they are downloaded")
    parser.add_argument("--cars", type=int, default=400)
    parser.add_argument("--per-minute", type=int, nargs="+", default=[12, 20], help="requests, sampled from the day's")
    parser.add_argument("--hour", type=int, default=18, help=f"at which the {HOURS} hours begin")
    options = parser.parse_args()

    trips = spread(zoo.read_trips(options.data or download_neuradp(), start=TEST_DAY, end=TEST_DAY), seed=0)
    trips = trips[trips["request_time"].dt.hour.isin(range(options.hour, options.hour + HOURS))]
    loads = [trips.sample(60 * HOURS * rate, random_state=0) for rate in options.per_minute]
    nearest = [serve(nearest_car, requests, options.cars) for requests in loads]
    headings = (
        f"Served, of {rate} requests a minute ({own.idle:.0%} of the cars idle) | Wait, min"
        for rate, own in zip(options.per_minute, nearest, strict=True)
    )
    print(f"| Dispatcher | {' | '.join(headings)} |\n|---|{'---|---|' * len(loads)}")
    _print_row("Nearest car, by SciPy", nearest)
    for name in options.policies or single_ride_policies():
        policy = zoo.load(name)
        _print_row(f"`{name}`", [serve(policy.dispatch, requests, options.cars) for requests in loads])


def _print_row(name: str, services: list) -> None:
    print(f"| {name} | {' | '.join(f'{own.served:.1%} | {own.wait_min:.2f}' for own in services)} |", flush=True)


if __name__ == "__main__":
    main()
