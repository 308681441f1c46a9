"""`dispatch-zoo fit-city`."""

from pathlib import Path

from zoo.city.fit import fit_city
from zoo.cli.config import read_config
from zoo.errors import ZooError
from zoo.evaluation.dataset import read_data, without_thin_days
from zoo.storage import check_unused


def run(arguments: list[str]) -> None:
    config = read_config("fit-city", arguments)
    out = Path(config["out"]).expanduser()
    check_unused(out)
    trips = read_data(config["data"])
    if trips is None:
        raise ZooError("fit-city needs trips: give data.path=FILE.")
    city = fit_city(without_thin_days(trips), str(config["name"] or out.resolve().name), config["resolution"])
    city.save(out)
    facts, tariff = city.facts, city.tariff
    print(
        f"{len(city.grid):,} nodes at H3 resolution {city.grid.resolution}, {city.demand.orders_per_day:,.0f} orders a day"
    )
    print(f"Tariff: {tariff.base:.2f} + {tariff.per_km:.2f} per km + {tariff.per_min:.2f} per minute")
    if facts["travel_error"] is not None:
        print(f"Travel times miss {facts['held_out_trips']:,} held-out trips by {facts['travel_error']:.1%} (median)")
    print(*facts["estimated"], f"Saved in {out}. Use it with city={out}", sep="\n")
