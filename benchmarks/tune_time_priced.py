"""Choose the two prices of `time_priced` on the validation day, for `PRICES` in zoo/rules/pooling.py.

python benchmarks/tune_time_priced.py FOLDER_OF_THE_NEURADP_DAYS
"""

import argparse
from functools import cache
from itertools import product
from statistics import mean

import numpy as np

from zoo.city import City, Day, load_city, place_trips
from zoo.rules.pooling import TimePriced
from zoo.sim.pooling import PoolingScenario
from zoo.sim.rollout import rollout
from zoo.sim.scenarios import load_scenario
from zoo.trips import read_trips

VALIDATION_DAY = 4  # after the four training days
SEEDS = (100, 101)  # apart from those of reported results
START, STEPS = (100, 100), (100, 50, 25)  # thousandths of reward a minute


def tune(scenario: PoolingScenario, city: City, day: Day) -> str:
    """Climbs to the best of eight neighbours, with ever smaller steps."""

    @cache
    def reward(prices: tuple[int, int]) -> float:
        policy, rng = TimePriced(prices[0] / 1000, prices[1] / 1000), np.random.default_rng(0)
        windows = (window for seed in SEEDS for window in scenario.simulators(city, day, seed))
        return mean(rollout(window, policy, rng).metrics["reward"] for window in windows)

    best = START
    for step in STEPS:
        moves = list(product((0, -step, step), repeat=2))
        while (better := max(((best[0] + a, best[1] + b) for a, b in moves), key=reward)) != best:
            best = better
    figures = f"{reward((0, 0)):,.0f} | {reward(best):,.0f} | {reward.cache_info().currsize}"
    return f"| `{scenario.name}` | {scenario.minutes} | {best[0] / 1000} | {best[1] / 1000} | {figures} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    city = load_city("manhattan")
    day = place_trips(city, read_trips(parser.parse_args().folder))[VALIDATION_DAY]
    print("| Scenario | Minutes | a | b | `myopic` | `time_priced` | Settings tried |\n|---|---|---|---|---|---|---|")
    for name, minutes in (("pooling", 30), ("pooling", 120), ("pooling_rush", 30)):
        print(tune(load_scenario(name, minutes=minutes), city, day), flush=True)


if __name__ == "__main__":
    main()
