"""Small towns, days and episodes for the street."""

from dataclasses import replace

import numpy as np

from tests.pooling.towns import day_of, town
from zoo.sim.fleet.pairs import Assignment, Moves
from zoo.sim.pooling.policy import Nearest
from zoo.sim.rollout import rollout
from zoo.sim.scenarios import load_scenario
from zoo.sim.street.conditions import draw_luck
from zoo.sim.street.policy import StreetPolicy
from zoo.sim.street.rebalancing import Rebalancing
from zoo.sim.street.roster import Roster
from zoo.sim.street.simulator import StreetSimulator


def orders_of(*rows, ride_min=None):
    """Rows of minute, origin, destination. Their prices are 10, 11 and so on."""
    day = day_of(*np.reshape(rows, (-1, 3)).T)
    return day if ride_min is None else replace(day, ride_min=np.array(ride_min, np.float32))


def episode(city, day, nodes, shifts=None, idle=None, luck=None, **fields):
    """Vehicles that stand at `nodes`, with a start and an end each in `shifts`. A km costs 0.5."""
    scenario = load_scenario("street", **{"km_cost": 0.5, "minutes": 60, "cancellation": luck is not None} | fields)
    scenario = scenario.with_figures_of(city)
    start, end = np.array([(0, 1440)] * len(nodes) if shifts is None else shifts, float).T
    fate = replace(draw_luck(scenario, len(day), np.random.default_rng(0)), cancellation=np.array(luck))
    return StreetSimulator(city, scenario, day, Roster(np.array(nodes), start, end), idle, fate)


def decision(matches=(), moves=None):
    """Pairs of a vehicle and an order, and of a vehicle and a node."""
    sent = None if moves is None else Moves(*np.array(moves, int).reshape(-1, 2).T)
    return Assignment(*np.array(matches, int).reshape(-1, 2).T, moves=sent)


def wait(simulator, steps):
    for _ in range(steps):
        simulator.step(decision())
    return simulator.observe()


def play(simulator, policy=None, record=None):
    return rollout(simulator, policy or Nearest(), np.random.default_rng(0), record)


def maze(rng, nodes=14):
    """A one-way ring with shortcuts, whose speed changes every hour. Its times are exact in float32."""
    edges = {(node, (node + 1) % nodes) for node in range(nodes)}
    edges |= {(a, b) for a, b in rng.integers(nodes, size=(2 * nodes, 2)).tolist() if a != b}
    tail, head = zip(*sorted(edges), strict=True)
    minutes, km = rng.integers(2**13, 2**18, len(tail)) / 2**16, rng.uniform(0.2, 2, len(tail))
    return town(tail, head, minutes, km, boarding_min=0.71, factor=1 + np.arange(24) % 3 / 2)


def random_episode(seed, step_s, **fields):
    """Some 40 minutes across a change of hour. The seed's bits switch on cancellation, shifts and recorded rides."""
    rng = np.random.default_rng([seed, step_s])
    city, count, vehicles, start = maze(rng), 70, 12, 60 * int(rng.integers(1, 23)) - 20
    day = day_of(np.sort(rng.uniform(start, start + 40, count)), *rng.integers(len(city.grid), size=(2, count)))
    luck = rng.random(count) / 3 if seed & 1 else None
    shifts = np.sort(rng.uniform(start - 30, start + 70, (vehicles, 2))) if seed & 2 else None
    if seed & 4:
        day = replace(day, ride_min=np.where(rng.random(count) < 0.8, rng.uniform(0.3, 9, count), np.nan))
    fields = {"start_minute": start, "minutes": 40, "step_s": step_s, "max_pickup_min": 6} | fields
    return episode(city, day, rng.integers(len(city.grid), size=vehicles), shifts, Rebalancing(), luck, **fields), luck


class Erratic(StreetPolicy):
    """Random legal matches and moves. At times it leaves the moves to the scenario."""

    def score(self, observation, rng):
        return rng.random(len(observation.pairs)) - 0.5

    def moves(self, observation, assignment, rng):
        if rng.random() < 0.3:
            return None
        free = np.setdiff1d(np.flatnonzero(observation.movable), assignment.vehicle)
        free = free[rng.random(len(free)) < observation.step_min / 2]
        return Moves(free, rng.integers(len(observation.city.grid), size=len(free)))
