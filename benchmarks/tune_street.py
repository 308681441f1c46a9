"""Choose the constants of `planner`, `tval` and `polarb` on the street, by their mean gain over `nearest`.

Half of that mean is Manhattan's validation day, and half is generated worlds that no model is trained on.

python benchmarks/tune_street.py FOLDER_OF_THE_NEURADP_DAYS [RULE ...]
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from zoo.data.dataset import training_dataset
from zoo.evaluation.compare import play
from zoo.rules.planner import Caution, Planner
from zoo.rules.street import StreetPolarB, StreetTVal
from zoo.sim.pooling.policy import Nearest
from zoo.sim.protocol import Policy
from zoo.sim.scenarios import load_scenario
from zoo.sim.street.rebalancing import FAR_SIGHTED
from zoo.sim.street.valued import Charges
from zoo.sim.street.worlds import World, generate_world

WORLDS = range(10_000, 10_024)
SEED = 100  # apart from those of reported results
# For each constant, its values in order and the one to start from.
CHARGES = {
    "patience": ([0.0, 0.25, 0.5, 0.7, 0.85, 0.95], 0.85),
    "bonus": ([0.0, 1.0, 2.0, 3.0, 4.5, 6.0, 8.0, 11.0, 14.0, 22.0, 35.0], 8.0),
    "pickup": ([0.0, 0.25, 0.5, 0.8, 1.0, 1.2, 1.7, 2.4], 0.5),
}
CAUTION = {"busy": ([0.0, 0.3, 0.45, 0.65], 0.45), "remote": ([0.0, 0.05, 0.09, 0.2], 0.09)}
GAMMA = {"gamma": ([0.9, 0.95, 0.97, 0.985, 0.993], 0.97)}
RULES = {
    "planner": (
        CHARGES | CAUTION | {"ahead_min": ([2, 5, 10, 15, 20], 15)},
        lambda city, scenario, ahead_min, busy, remote, **x: Planner(
            city, scenario, Charges(**x), replace(FAR_SIGHTED, ahead_min=ahead_min), Caution(busy, remote)
        ),
    ),
    "tval": (CHARGES | GAMMA, lambda city, scenario, gamma, **x: StreetTVal(city, scenario, gamma, Charges(**x))),
    "polarb": (
        CHARGES | GAMMA | {"step": ([0.003, 0.01, 0.025, 0.06, 0.15, 0.35], 0.06)},
        lambda city, scenario, gamma, step, **x: StreetPolarB(city, scenario, gamma, step, Charges(**x)),
    ),
}


def climb(options: Sequence[Sequence[float]], start: tuple[int, ...], profit: Callable[..., float]) -> tuple[int, ...]:
    """Change one constant at a time to a neighbouring value, until no such change earns more."""
    best, before = start, None
    while best != before:
        before = best
        for axis, step in ((axis, step) for axis in range(len(options)) for step in (1, -1)):
            while 0 <= best[axis] + step < len(options[axis]):
                tried = (*best[:axis], best[axis] + step, *best[axis + 1 :])
                if profit(tried) <= profit(best):
                    break
                best = tried
    return best


def tune(name: str, earned_by: Callable[[Callable[..., Policy], dict[str, float]], float]) -> str:
    constants, make = RULES[name]
    options = [values for values, _ in constants.values()]

    def settings(point: tuple[int, ...]) -> dict[str, float]:
        return {key: values[at] for key, values, at in zip(constants, options, point, strict=True)}

    profit = cache(lambda point: earned_by(make, settings(point)))
    best = climb(options, tuple(values.index(first) for values, first in constants.values()), profit)
    chosen = ", ".join(f"{key} {value}" for key, value in settings(best).items())
    return f"| `{name}` | {chosen} | {profit(best):+.2%} | {profit.cache_info().currsize} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("rules", nargs="*", default=list(RULES))
    arguments = parser.parse_args()
    data = training_dataset({"source": "neuradp", "path": arguments.folder}, None)
    scenario = load_scenario("street").resolve(data.city)

    worlds = [World(data.city, scenario, data.validation[0]), *map(generate_world, WORLDS)]

    def profits(make: Callable[..., Policy], **settings: float) -> np.ndarray:
        played = (play(make(city, rules, **settings), rules, city, day, SEED) for city, rules, day in worlds)
        return np.array([outcome.metrics["profit"] for (outcome,) in played])

    nearest = profits(lambda *_: Nearest())

    def earned_by(make: Callable[..., Policy], settings: dict[str, float]) -> float:
        gains = profits(make, **settings) / nearest - 1
        return float(gains[0] + gains[1:].mean()) / 2

    print("| Rule | Constants | Gain | Settings tried |\n|---|---|---|---|")
    for name in arguments.rules:
        print(tune(name, earned_by), flush=True)


if __name__ == "__main__":
    main()
