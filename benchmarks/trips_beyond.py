"""How well `dispatch` estimates the time of real trips that leave Manhattan.

python -m benchmarks.trips_beyond FILE   # New York's yellow trips with coordinates, as until June 2016
"""

import sys

import numpy as np

import zoo
from zoo.sim.dispatch.places import minutes_beyond, places_of
from zoo.sim.dispatch.table import CallerTable

FAR_KM = 5


def main() -> None:
    city, trips = zoo.load_city("manhattan"), zoo.read_trips(sys.argv[1])
    table = CallerTable("orders", trips, len(trips))
    origin, destination = (places_of(table, city, f"{end}_") for end in ("origin", "destination"))
    hour = trips["pickup_time"].dt.hour.to_numpy()
    recorded = (trips["dropoff_time"] - trips["pickup_time"]).dt.total_seconds().to_numpy() / 60
    km, is_timed = destination.beyond_km, (origin.beyond_km == 0) & (recorded >= 1) & (recorded <= 180)
    estimate = city.travel.minutes(origin.node, destination.node, hour) + minutes_beyond(city, hour, km)
    groups = {
        "In the city": km == 0,
        f"Up to {FAR_KM} km beyond": (km > 0) & (km <= FAR_KM),
        "Further": (km > FAR_KM) & np.isfinite(km),
    }
    print("| Destination | Trips | Median error | Median bias |\n|---|---|---|---|")
    for name, is_own in groups.items():
        miss = estimate[is_own & is_timed] / recorded[is_own & is_timed] - 1
        print(f"| {name} | {len(miss):,} | {np.median(np.abs(miss)):.0%} | {np.median(miss):+.0%} |")


if __name__ == "__main__":
    main()
