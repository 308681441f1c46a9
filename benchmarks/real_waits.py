"""Hold the street's waits against a platform's own log, on hours that the fit of its pick-ups did not see.

    python benchmarks/real_waits.py LOG
    python benchmarks/real_waits.py LOG --policies planner nondbrem-base

The roads and the demand, which no wait goes into, are fitted on the whole log. The platform's figures are fitted on the
requests of the even hours, and `nearest` plays the logged shifts. With `--policies`, those are compared with `nearest`
in the city of the whole log instead, with all the logged shifts and with half.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

import zoo
from zoo.city import City, Day, place_trips
from zoo.city.fit import fit_city
from zoo.city.fit_platform import fit_platform
from zoo.city.logged_days import with_shifts_of_rides
from zoo.data.calibration import calibrated
from zoo.data.dataset import city_of
from zoo.data.sources import hours_of_days, read_data
from zoo.evaluation.compare import play

RINGS_KM = [0, 1, 2, 4, 8, 16, np.inf]


def placed(city: City, trips: pd.DataFrame) -> list[Day]:
    return with_shifts_of_rides(city, place_trips(city, trips, hours_of_days(trips)), trips)


def fitted_on_even_hours(city: City, trips: pd.DataFrame) -> City:
    city = replace(city, platform=fit_platform(city, trips[trips["request_time"].dt.hour % 2 == 0]))
    days = [replace(x, logged_wait_min=np.where(x.hour % 2, np.nan, x.logged_wait_min)) for x in placed(city, trips)]
    return calibrated(city, days)


def waits(city: City, trips: pd.DataFrame, seeds: int) -> pd.DataFrame:
    """A row for each logged request and seed."""
    days = placed(city, trips)
    scenario = zoo.load_scenario("street").for_days(city, days)
    nearest = zoo.load("nearest", city, scenario)
    tables = []
    for day in days:
        xy_km = city.grid.xy_km[day.origin]
        known = {"hour": day.hour, "km": np.hypot(*(xy_km - np.median(xy_km, axis=0)).T), "logged": day.logged_wait_min}
        for seed in range(seeds):
            (outcome,) = play(nearest, scenario, city, day, seed)
            tables.append(pd.DataFrame(known | {"simulated": outcome.pickup_min - day.minute, "first": _first(day)}))
    return pd.concat(tables)


def _first(day: Day) -> np.ndarray:
    """[orders] whether each was the first of its logged vehicle."""
    assert day.shifts is not None
    return ~pd.Series(day.shifts.served_by).duplicated().to_numpy()


def summary(table: pd.DataFrame) -> dict[str, float]:
    both = table[["logged", "simulated"]]
    figures = {f"mean, {name}": mean for name, mean in both.mean().items()}
    figures |= {f"p95, {name}": p95 for name, p95 in both.quantile(0.95).items()}
    return figures | {"served, %": 100 * table["simulated"].notna().mean()}


def check_waits(city: City, trips: pd.DataFrame, seeds: int) -> None:
    city = fitted_on_even_hours(city, trips)
    print("Fitted on the even hours:", city.platform and city.platform.figures())
    fitted, bare = waits(city, trips, seeds), waits(replace(city, platform=None), trips, 1)
    held_out = fitted[fitted["hour"] % 2 == 1]
    parts = {
        "even hours": fitted[fitted["hour"] % 2 == 0],
        "odd hours": held_out,
        "odd hours, not a shift's first ride": held_out[~held_out["first"]],
        "odd hours, bare travel times": bare[bare["hour"] % 2 == 1],
    }
    print(pd.DataFrame({name: summary(part) for name, part in parts.items()}).T.round(2).to_string())
    for name, groups in {"hour": held_out["hour"], "ring": pd.cut(held_out["km"], RINGS_KM, right=False)}.items():
        means = held_out.groupby(groups.to_numpy(), observed=True)[["logged", "simulated"]].mean()
        miss = (means["simulated"] - means["logged"]).abs().mean()
        print(f"\nOdd hours by {name}: correlation {means.corr().iloc[0, 1]:.2f}, mean miss {miss:.2f} minutes")
        print(means.T.round(1).to_string())


def compare_policies(city: City, path: str, policies: list[str], seeds: int) -> None:
    for supply in (1.0, 0.5):
        scenario = zoo.load_scenario("street", supply=supply)
        results = zoo.evaluate(
            ["nearest", *policies], data=path, city=city, scenario=scenario, episodes=seeds, workers=1
        )
        print(f"\n{supply:.0%} of the logged shifts")
        for name, own in results.policies.items():
            gain = "{mean:+.2%} ({low:+.2%} to {high:+.2%})".format(**{k: x or 0 for k, x in own["gain"].items()})
            print(
                f"{name}: profit {gain}, served {own['service_rate']['mean']:.1%}, wait {own['wait_min']['mean']:.2f}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("log", help="trips with request_time, assigned_time, pickup_time and vehicle_id")
    parser.add_argument("--policies", nargs="+", help="to compare with nearest")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    trips, _ = read_data({"path": arguments.log})
    assert trips is not None
    if arguments.policies:
        compare_policies(city_of(trips, None, "platform"), arguments.log, arguments.policies, arguments.seeds)
    else:
        check_waits(fit_city(trips, "platform"), trips, arguments.seeds)


if __name__ == "__main__":
    main()
