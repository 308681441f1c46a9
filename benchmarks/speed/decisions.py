"""Each published model's decision at two sizes, and a warm `dispatch` call beside it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

import zoo
from benchmarks.speed.inputs import CITY, day_at, scenario_at
from benchmarks.speed.measure import Cost, Table, at_most, cost, figure
from tests.dispatch.snapshot import Snapshot, snapshot
from zoo.sim.protocol import Policy, Simulator

RULES = {"hailing": "tval", "street": "planner", "pooling": "myopic"}
MORNING = 8 * 60
# The small and the large fleet. `dispatch` has its target with 50,000 single-order and 1,000 pooling vehicles.
FLEETS = {"hailing": (5000, 50_000), "street": (5000, 50_000), "pooling": (1000, 10_000)}
# For each task, the scenario by whose rules `dispatch` matches, and the fleet.
DISPATCHED = {"hailing": ("street", 50_000), "street": ("street", 50_000), "pooling": ("pooling", 1000)}
# A fleet is as busy as the benchmark's with Manhattan's demand for every so many vehicles.
USUAL_FLEET = {"hailing": 6250, "street": 3000, "pooling": 1000}
WARM_UP_STEPS = 10


def decisions(quick: bool) -> Iterator[Table]:
    sizes = Table("decisions", "Policy", "Vehicles", "Decision", "At ten times the size", "Growth", "Peak memory")
    calls = Table("dispatch", "Policy", "Vehicles", "Orders", "`dispatch`", "Times the decision", "With text ids")
    policies, shrink = [zoo.load(name) for name in (*zoo.list_models(), *RULES.values())], 50 if quick else 1
    for policy in sorted(policies, key=lambda each: each.task):
        name, repeats = f"`{policy.name}`", (1 if quick else 7) * (5 if policy.name == RULES["pooling"] else 1)
        fleets = [size // shrink for size in FLEETS[policy.task]]
        own_task = policy.scenario.task  # a pooling network that was trained on the street keeps pooling's fleets
        small, large = (_decision(policy, state(own_task, size).observe(), 2) for size in fleets)
        sizes.add(name, fleets[0], small.time, large.time, figure(large.seconds / small.seconds), large.memory)
        task, vehicles = DISPATCHED[own_task][0], DISPATCHED[policy.task][1]
        simulator = state(task, vehicles // shrink)
        decision, tables = _decision(simulator.player(policy), simulator.observe(), repeats), snapshot(simulator, CITY)
        plain, texts = (_call(policy, each, repeats) for each in (tables, Snapshot(*map(_with_text_ids, tables))))
        ratios = at_most(plain.seconds / decision.seconds, 2), figure(texts.seconds / decision.seconds)
        calls.add(name, vehicles // shrink, len(tables.orders), plain.time, *ratios)
    yield from (sizes, calls)


@cache
def state(task: str, vehicles: int) -> Simulator:
    """A moment of a morning that a rule has dispatched."""
    scale, rule = vehicles / USUAL_FLEET[task], zoo.load("nearest" if task == "street" else RULES[task])
    day, fields = day_at(scale), {"vehicles": vehicles} if task == "hailing" else {"start_minute": MORNING}
    day = day.select((day.minute >= MORNING) & (day.minute < MORNING + 120))
    if task == "street":
        scenario = zoo.load_scenario(task, vehicles=vehicles, demand=scale, **fields)
    else:
        scenario = scenario_at(task, scale, **fields)
    simulator = next(scenario.simulators(CITY, day, 0))
    for _ in range(WARM_UP_STEPS + (MORNING // rule.scenario.period_min if task == "hailing" else 0)):
        simulator.step(rule.act(simulator.observe(), np.random.default_rng(0)))
    return simulator


def _decision(policy: Policy, seen: Any, repeats: int) -> Cost:
    return cost(lambda: policy.act(replace(seen), np.random.default_rng(0)), repeats)  # a copy has no cached pairs


def _call(policy: Policy, tables: Snapshot, repeats: int) -> Cost:
    return cost(lambda: policy.dispatch(*tables, window_min=1), repeats)


def _with_text_ids(table: Any) -> Any:
    return table.astype({key: str for key in table if key.endswith("_id")}) if hasattr(table, "columns") else table
