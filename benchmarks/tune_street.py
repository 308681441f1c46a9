"""Choose the constants of `planner`, `tval` and `polarb` on the street, by their profit on the validation day.

python benchmarks/tune_street.py FOLDER_OF_THE_NEURADP_DAYS [RULE ...]
"""

import argparse
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from zoo.data.dataset import training_dataset
from zoo.rules.planner import Planner
from zoo.rules.street import StreetPolarB, StreetTVal
from zoo.sim.protocol import Policy
from zoo.sim.rollout import rollout
from zoo.sim.scenarios import load_scenario
from zoo.sim.street.rebalancing import Rebalancing
from zoo.sim.street.valued import Charges

SEED = 100  # apart from those of reported results
# For each constant, its values in order and the one to start from.
CHARGES = {
    "patience": ([0.0, 0.25, 0.5, 0.7, 0.85, 0.95], 0.85),
    "bonus": ([0.0, 1.0, 2.0, 3.0, 4.5, 6.0, 8.0, 11.0, 15.0, 22.0, 35.0], 8.0),
    "pickup": ([0.0, 0.25, 0.5, 0.8, 1.2, 1.7, 2.4], 0.5),
}
GAMMA = {"gamma": ([0.9, 0.95, 0.97, 0.985, 0.993], 0.97)}
RULES = {
    "planner": (
        CHARGES | {"ahead_min": ([2, 5, 10, 20], 5)},
        lambda city, scenario, ahead_min, **x: Planner(city, scenario, Charges(**x), Rebalancing(ahead_min)),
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
    return f"| `{name}` | {chosen} | {profit(best):,.0f} | {profit.cache_info().currsize} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("rules", nargs="*", default=list(RULES))
    arguments = parser.parse_args()
    data = training_dataset({"source": "neuradp", "path": arguments.folder}, None)
    scenario = load_scenario("street").resolve(data.city)

    def earned_by(make: Callable[..., Policy], settings: dict[str, float]) -> float:
        simulator = scenario.simulator(data.city, data.validation[0], SEED)
        return rollout(simulator, make(data.city, scenario, **settings), np.random.default_rng(0)).metrics["profit"]

    print("| Rule | Constants | Profit | Settings tried |\n|---|---|---|---|")
    for name in arguments.rules:
        print(tune(name, earned_by), flush=True)


if __name__ == "__main__":
    main()
