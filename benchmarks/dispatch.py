"""A warm `dispatch` call beside the simulator's own decision, with 1,000 pooling or 50,000 hailing vehicles.

python benchmarks/dispatch.py [POLICY ...]      # by default the published models and two rules
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

import zoo
from zoo.city import City, Day, draw_days
from tests.dispatch.snapshot import Snapshot, snapshot
from zoo.sim.protocol import Policy

HAILING_VEHICLES = 50_000
HAILING_DEMAND = 8  # times Manhattan's, which keeps such a fleet as busy as the benchmark's
# Steps that warm up, then steps that are timed.
STEPS = {"hailing": (6, 6), "pooling": (10, 20)}


@cache
def evening(city: City, scale: int) -> Day:
    (day,) = draw_days(city, [0], scale)
    return day.select((day.minute >= 18 * 60) & (day.minute < 20 * 60))


def states(policy: Policy) -> Iterator[tuple[Any, Snapshot]]:
    """Observations of an evening that the policy itself dispatches, each with its tables."""
    city, scenario, is_hailing = policy.city, policy.scenario, policy.task == "hailing"
    scenario = replace(scenario, vehicles=HAILING_VEHICLES) if is_hailing else scenario
    simulator = next(scenario.simulators(city, evening(city, HAILING_DEMAND if is_hailing else 1), 0))
    while is_hailing and not len(simulator.observe().origin):
        simulator.step([])
    warm_up, timed = STEPS[policy.task]
    for step in range(warm_up + timed):
        if step >= warm_up:
            yield simulator.observe(), snapshot(simulator, city)
        simulator.step(policy.act(simulator.observe(), np.random.default_rng(0)))


def best_ms(call: Callable[[], Any]) -> float:
    times = []
    for _ in range(3):
        started = perf_counter()
        call()
        times.append(perf_counter() - started)
    return 1000 * min(times)


def measure(policy: Policy, observation: Any, tables: Snapshot) -> tuple[float, ...]:
    def with_text_ids(table: Any) -> Any:
        return None if table is None else table.astype({key: str for key in table if key.endswith("_id")})

    texts = Snapshot(
        with_text_ids(tables.vehicles), with_text_ids(tables.orders), tables.now, with_text_ids(tables.riders)
    )
    return (
        len(tables.orders),
        best_ms(lambda: policy.act(replace(observation), np.random.default_rng(0))),  # a copy has no cached pairs
        best_ms(lambda: policy.dispatch(*tables)),
        best_ms(lambda: policy.dispatch(*texts)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("policies", nargs="*", default=[*zoo.list_models(), "tval", "myopic"])
    names = parser.parse_args().policies
    print("| Policy | Vehicles | Orders | Decision, ms | `dispatch`, ms | Ratio | With text ids, ms | Ratio |")
    print("|---|---|---|---|---|---|---|---|")
    for name in names:
        policy = zoo.load(name)
        rows = [measure(policy, *state) for state in states(policy)]
        orders, own, *calls = map(median, zip(*rows, strict=True))
        vehicles = HAILING_VEHICLES if policy.task == "hailing" else policy.scenario.vehicles
        times = " | ".join(f"{ms:.1f} | {ms / own:.2f}" for ms in calls)
        print(f"| `{name}` | {vehicles:,} | {orders:,.0f} | {own:.1f} | {times} |")


if __name__ == "__main__":
    main()
