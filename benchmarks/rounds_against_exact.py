"""How many requests the rounds of matching lose within a minute, against an exact program over groups.

python benchmarks/rounds_against_exact.py FOLDER_OF_THE_NEURADP_DAYS

`myopic` plays the validation day. Every half hour, one minute is also solved exactly from the same routes: each
vehicle's feasible groups of requests are listed, and an integer program gives each vehicle at most one.
"""

import argparse
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array

from zoo.arrays import Floats, Ints
from zoo.city import JUNCTIONS, City, Day
from zoo.data.dataset import evaluation_dataset
from zoo.rules import make_rule
from zoo.sim.fleet.insertion import ROUNDING_MIN
from zoo.sim.fleet.pairs import Assignment
from zoo.sim.fleet.routes import DROPOFF, PICKUP
from zoo.sim.pooling_day.observation import PoolingDayObservation
from zoo.sim.rollout import rollout
from zoo.sim.scenarios import load_scenario

EVERY_MIN = 30


class Stop(NamedTuple):
    node: int
    latest_min: float
    boards: int  # -1 at a drop-off


def groups_of(seen: PoolingDayObservation, vehicle: int) -> Iterator[tuple[int, ...]]:
    """Every set of the orders that the vehicle can serve, with their stops in any order among its present ones."""
    minutes, riders, terms = cache(seen.roads.drive_min.item), seen.riders, seen.terms

    def trip(origin: int, destination: int, age_min: float) -> tuple[Stop, Stop]:
        latest = terms.max_pickup_min, minutes(origin, destination) + terms.max_delay_min
        pickup_min, dropoff_min = (limit - age_min + ROUNDING_MIN / 2 for limit in latest)
        return Stop(origin, pickup_min, 1), Stop(destination, dropoff_min, -1)

    def fits(node: int, clock: float, aboard: int, chains: list[tuple[Stop, ...]]) -> bool:
        """Whether the chains of stops can be merged into one route, each in its own order."""
        arrivals = [clock + minutes(node, chain[0].node) for chain in chains]
        if any(arrival > chain[0].latest_min for arrival, chain in zip(arrivals, chains, strict=True)):
            return False
        for at, (stop, *rest) in enumerate(chains):
            left = [*chains[:at], *([tuple(rest)] if rest else []), *chains[at + 1 :]]
            if aboard + stop.boards <= seen.scenario.capacity and fits(
                stop.node, arrivals[at], aboard + stop.boards, left
            ):
                return True
        return not chains

    assert seen.stops is not None
    own = zip(*(x[vehicle].tolist() for x in (riders.origin, riders.destination, riders.assigned_min)), strict=True)
    booked, kinds = [trip(*rider) for rider in own], seen.stops.kind[vehicle].tolist()
    count = next(at for at, kind in enumerate(kinds) if kind not in (PICKUP, DROPOFF))
    route = tuple(booked[seen.stops.rider[vehicle, at]][kinds[at] == DROPOFF] for at in range(count))
    start = int(seen.vehicles.node[vehicle]), float(seen.vehicles.ready_min[vehicle]), -sum(x.boards for x in route)
    origin, destination = seen.orders.origin, seen.orders.destination
    is_near = start[1] + seen.roads.drive_min[start[0], origin] <= terms.max_pickup_min + ROUNDING_MIN
    trips = {x: trip(int(origin[x]), int(destination[x]), 0) for x in np.flatnonzero(is_near).tolist()}
    groups: set[tuple[int, ...]] = {()}
    while groups:  # a group can be served only if it can without any one of its members
        larger = ((*group, order) for group in groups for order in trips if not group or order > group[-1])
        larger = (x for x in larger if all(x[:at] + x[at + 1 :] in groups for at in range(len(x))))
        groups = {x for x in larger if fits(*start, [*([route] if route else []), *map(trips.__getitem__, x)])}
        yield from sorted(groups)


def most_served(seen: PoolingDayObservation) -> int:
    vehicles = len(seen.vehicles)
    choices = [(vehicle, group) for vehicle in range(vehicles) for group in groups_of(seen, vehicle)]
    if not choices:
        return 0
    uses = [(row, at) for at, (vehicle, group) in enumerate(choices) for row in (vehicle, *np.add(group, vehicles))]
    once = LinearConstraint(csr_array((np.ones(len(uses)), tuple(np.array(uses, np.int32).T))), ub=1)
    sizes = np.array([len(group) for _, group in choices])
    solved = milp(-sizes, constraints=once, integrality=1, bounds=Bounds(0, 1))
    assert solved.success, solved.message
    return round(-solved.fun)


def compare(name: str, city: City, day: Day) -> Ints:
    """[minutes solved, 4] requests, and those served by the first round, by all rounds and by the exact program."""
    scenario, cases = load_scenario(name), {}

    def note(seen: PoolingDayObservation, assignment: Assignment, rewards: Floats) -> None:
        if seen.minute in cases:
            cases[seen.minute][2] += len(assignment)
        elif seen.minute % EVERY_MIN == EVERY_MIN - 1:
            cases[seen.minute] = [len(seen.orders), len(assignment), len(assignment), most_served(seen)]

    rollout(scenario.simulator(city, day, 0), make_rule("myopic", city, scenario), np.random.default_rng(0), note)
    return np.array(list(cases.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder")
    settings = {"source": "neuradp", "path": parser.parse_args().folder, "split": "validation"}
    data = evaluation_dataset(settings, None, JUNCTIONS)
    print(
        "| Scenario | Requests | First round | All rounds | Exact | Lost | Minutes with no loss |\n" + "|---" * 7 + "|"
    )
    for name in ("pooling_day_500", "pooling_day"):
        cases = compare(name, data.city, data.test[0])
        totals, lost = cases.sum(axis=0), cases[:, 3] - cases[:, 2]
        assert lost.min() >= 0
        cells = f"`{name}`", *(f"{total:,}" for total in totals), f"{lost.sum() / totals[3]:.1%}"
        print(f"| {' | '.join(cells)} | {np.count_nonzero(lost == 0)} of {len(cases)} |", flush=True)


if __name__ == "__main__":
    main()
