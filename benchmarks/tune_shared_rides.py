"""Choose the prices of `time_priced` on the street, for `TUNED` in zoo/rules/shared_rides.py.

    python -m benchmarks.tune_shared_rides FOLDER_OF_THE_NEURADP_DAYS

The score is the mean gain over `nearest`. A third of it is an evening of Manhattan's validation day with 1,500
four-seat vehicles. The rest is eight hours in generated worlds that no model is trained on, with 2 to 8 seats.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import cache
from itertools import cycle

import numpy as np

from benchmarks.tune_street import SEED, climb
from zoo.data.dataset import training_dataset
from zoo.evaluation.compare import play
from zoo.rules.planner import Planner
from zoo.rules.shared_rides import TUNED, StreetPrices, StreetTimePriced
from zoo.sim.pooling.policy import Nearest
from zoo.sim.protocol import Policy
from zoo.sim.scenarios import load_scenario
from zoo.sim.street.worlds import World, generate_world

WORLDS = range(10_000, 10_011)
SEATS = (4, 2, 6, 4, 3, 8)
MOST_VEHICLES = 120  # a larger world is thinned to this, for speed
OPTIONS = {
    "route": [0.65, 0.8, 0.95, 1.1, 1.3],
    "delay": [0.4, 0.7, 1.0, 1.4, 1.9],
    "pickup": [0.0, 0.3, 0.6, 0.9, 1.3],
    "remote": [0.0, 0.15, 0.3, 0.5, 0.8],
    "place": [0.0, 0.07, 0.15, 0.25, 0.4],
    "bonus": [-0.2, 0.0, 0.2, 0.4, 0.6],
    "urgency": [0.0, 0.15, 0.3, 0.5, 0.8],
}


def generated_worlds() -> Iterator[World]:
    """Those that have a fixed fleet."""
    for number, seats in zip(WORLDS, cycle(SEATS)):
        city, scenario, day = generate_world(number)
        if scenario.vehicles is not None:
            vehicles = min(scenario.vehicles, MOST_VEHICLES)
            share = vehicles / scenario.vehicles
            fields = {"capacity": seats, "vehicles": vehicles, "demand": share, "start_minute": 780, "minutes": 480}
            is_kept = np.random.default_rng(SEED).random(len(day)) < share
            yield World(city, replace(scenario, **fields), day.select(is_kept))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    data = training_dataset({"source": "neuradp", "path": parser.parse_args().folder}, None)
    evening = load_scenario("street", capacity=4, vehicles=1500, start_minute=960, minutes=300).resolve(data.city)
    worlds = [World(data.city, evening, data.validation[0]), *generated_worlds()]

    def profits(make: Callable[..., Policy]) -> np.ndarray:
        played = (play(make(city, scenario), scenario, city, day, SEED) for city, scenario, day in worlds)
        return np.array([outcome.metrics["profit"] for (outcome,) in played])

    nearest = profits(lambda *_: Nearest())

    def gains(make: Callable[..., Policy]) -> tuple[float, float, float]:
        """The score, and its two parts."""
        manhattan, *generated = profits(make) / nearest - 1
        return (manhattan + 2 * np.mean(generated)) / 3, manhattan, np.mean(generated)

    def prices(point: tuple[int, ...]) -> StreetPrices:
        return StreetPrices(**{name: values[at] for (name, values), at in zip(OPTIONS.items(), point, strict=True)})

    gains_at = cache(lambda point: gains(lambda *_: StreetTimePriced(prices(point))))
    start = tuple(OPTIONS[name].index(price) for name, price in asdict(TUNED).items())
    best = climb(list(OPTIONS.values()), start, lambda point: gains_at(point)[0])
    print(f"{prices(best)}, of {gains_at.cache_info().currsize} settings tried\n")
    print(f"| Rule | Score | Manhattan | {len(worlds) - 1} generated worlds |\n|---|---|---|---|")
    for name, row in {"time_priced": gains_at(best), "planner": gains(Planner)}.items():
        print(f"| `{name}` | " + " | ".join(f"{gain:+.1%}" for gain in row) + " |")


if __name__ == "__main__":
    main()
