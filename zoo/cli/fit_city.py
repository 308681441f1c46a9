"""`dispatch-zoo fit-city`."""

from pathlib import Path

from zoo.city.roads import read_roads
from zoo.data.dataset import city_of
from zoo.data.sources import hours_of_days, read_data, without_thin_days
from zoo.data.summary import dropped_text
from zoo.errors import ZooError
from zoo.settings.compose import read_config
from zoo.storage import check_unused


def run(arguments: list[str]) -> None:
    config = read_config("fit-city", arguments)
    if config["out"] is None:
        raise ZooError("fit-city needs out=FOLDER.")
    out = Path(config["out"]).expanduser()
    check_unused(out)
    tables = [Path(path).expanduser() for path in (config["roads"]["nodes"], config["roads"]["edges"]) if path]
    if len(tables) == 1:
        raise ZooError("A road graph needs both roads.nodes=FILE and roads.edges=FILE.")
    if config["roads"]["measured"] and not tables:
        raise ZooError("roads.measured describes a road graph: give roads.nodes=FILE and roads.edges=FILE.")
    roads = read_roads(tables[0], tables[1], config["roads"]["measured"]) if tables else None
    trips, log = read_data(config["data"])
    if trips is None:
        raise ZooError("fit-city needs trips: give data.path=FILE.")
    name, trips = str(config["name"] or out.resolve().name), without_thin_days(trips, hours_of_days(trips))
    city = city_of(trips, log, name, config["resolution"], roads)
    city.save(out)
    facts, tariff = city.facts, city.tariff
    print(f"{len(trips):,} trips kept. Dropped: {dropped_text(trips.attrs['dropped'])}")
    print(f"{len(city.grid):,} nodes at H3 resolution {city.grid.resolution}")
    print(f"{city.demand.orders_per_day:,.0f} orders a day")
    print(f"Time zone: {city.timezone or 'not known; data.timezone sets it'}")
    print(f"Tariff: {tariff.base:.2f} + {tariff.per_km:.2f} per km + {tariff.per_min:.2f} per minute")
    if facts["travel_error"] is not None:
        print(f"Travel times miss {facts['held_out_trips']:,} held-out trips by {facts['travel_error']:.1%} (median)")
    if roads is not None:
        print(f"{facts['cells_with_roads']:.0%} of the nodes lie on the road graph")
    if city.fleet is not None:
        on_shift = city.fleet.on_shift
        print(f"Shifts: {on_shift.mean():,.0f} vehicles on average, {on_shift.max():,.0f} at the peak")
    if city.platform is not None:
        from zoo.sim.scenarios import load_scenario
        from zoo.sim.street.logged import service_in_words

        for label, line in service_in_words(load_scenario("street").resolve(city)).items():
            print(f"{label}: {line}")
    print(*trips.attrs["estimated"], *facts["estimated"], f"Saved in {out}. Use it with city={out}", sep="\n")
