"""Choose the constants of the benchmark's `time_priced` on the validation day, for `TUNED` in zoo/rules/pooling_day.py.

python benchmarks/tune_route_priced.py FOLDER_OF_THE_NEURADP_DAYS

It starts from the present constants.
"""

import argparse
from dataclasses import fields, replace
from functools import cache

import numpy as np

from zoo.city import JUNCTIONS, City, Day, load_city
from zoo.data.dataset import training_dataset
from zoo.rules.pooling_day import TUNED, Prices, RoutePriced
from zoo.sim.rollout import rollout
from zoo.sim.scenarios import load_scenario

SEED = 100  # apart from those of reported results
STEPS = Prices(0.01, 0.005, 0.04, 0.05)


def tune(name: str, start: Prices, city: City, day: Day) -> str:
    """Moves one constant at a time for as long as that helps."""

    @cache
    def served(prices: Prices) -> float:
        simulator = load_scenario(name).simulator(city, day, SEED)
        return rollout(simulator, RoutePriced(prices), np.random.default_rng(0)).metrics["reward"]

    best = start
    for field in fields(Prices):
        for step in (getattr(STEPS, field.name), -getattr(STEPS, field.name)):
            while True:
                tried = replace(best, **{field.name: round(getattr(best, field.name) + step, 3)})
                if tried.full_load <= 0 or served(tried) <= served(best):
                    break
                best = tried
    return f"{name}: {best} serves {served(best):,.0f}, from {served(start):,.0f}; {served.cache_info().currsize} tried"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    city = load_city(JUNCTIONS)
    (day,) = training_dataset({"source": "neuradp", "path": parser.parse_args().folder}, city).validation
    for name, start in zip(("pooling_day_500", "pooling_day"), TUNED, strict=True):
        print(tune(name, start, city, day), flush=True)


if __name__ == "__main__":
    main()
