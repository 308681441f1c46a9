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
from zoo.sim.protocol import Policy

RULES = {"hailing": "tval", "pooling": "myopic"}
MORNING = 8 * 60
# The small and the large fleet. `dispatch` has its target with 50,000 hailing and 1,000 pooling vehicles.
FLEETS = {"hailing": (5000, 50_000), "pooling": (1000, 10_000)}
DISPATCHED = {"hailing": 1, "pooling": 0}
# A fleet is as busy as the benchmark's with Manhattan's demand for every so many vehicles.
USUAL_FLEET = {"hailing": 6250, "pooling": 1000}
WARM_UP_STEPS = 10


def decisions(quick: bool) -> Iterator[Table]:
    sizes = Table("decisions", "Policy", "Vehicles", "Decision", "At ten times the size", "Growth", "Peak memory")
    calls = Table("dispatch", "Policy", "Vehicles", "Orders", "`dispatch`", "Times the decision", "With text ids")
    policies = [zoo.load(name) for name in (*zoo.list_models(), *RULES.values())]
    for policy in sorted(policies, key=lambda each: each.task):
        fleets, name = [size // (50 if quick else 1) for size in FLEETS[policy.task]], f"`{policy.name}`"
        states, repeats = [state(policy.task, size) for size in fleets], 1 if quick else 7
        if policy.name in RULES.values():
            repeats *= 5
        at = DISPATCHED[policy.task]
        spent = [_decision(policy, seen, repeats if size == at else 2) for size, (seen, _) in enumerate(states)]
        small, large = spent
        sizes.add(name, fleets[0], small.time, large.time, figure(large.seconds / small.seconds), large.memory)
        tables = states[at][1]
        plain, texts = (_call(policy, each, repeats) for each in (tables, Snapshot(*map(_with_text_ids, tables))))
        ratios = at_most(plain.seconds / spent[at].seconds, 2), figure(texts.seconds / spent[at].seconds)
        calls.add(name, fleets[at], len(tables.orders), plain.time, *ratios)
    yield from (sizes, calls)


@cache
def state(task: str, vehicles: int) -> tuple[Any, Snapshot]:
    """A moment of a morning that the task's rule has dispatched, as an observation and as tables."""
    scale, rule = vehicles / USUAL_FLEET[task], zoo.load(RULES[task])
    day, fields = day_at(scale), {"vehicles": vehicles} if task == "hailing" else {"start_minute": MORNING}
    day = day.select((day.minute >= MORNING) & (day.minute < MORNING + 120))
    simulator = next(scenario_at(task, scale, **fields).simulators(CITY, day, 0))
    for _ in range(WARM_UP_STEPS + (MORNING // rule.scenario.period_min if task == "hailing" else 0)):
        simulator.step(rule.act(simulator.observe(), np.random.default_rng(0)))
    return simulator.observe(), snapshot(simulator, CITY)


def _decision(policy: Policy, seen: Any, repeats: int) -> Cost:
    return cost(lambda: policy.act(replace(seen), np.random.default_rng(0)), repeats)  # a copy has no cached pairs


def _call(policy: Policy, tables: Snapshot, repeats: int) -> Cost:
    return cost(lambda: policy.dispatch(*tables), repeats)


def _with_text_ids(table: Any) -> Any:
    return table.astype({key: str for key in table if key.endswith("_id")}) if hasattr(table, "columns") else table
