"""Speed of the pooling simulator: against ride-gym, its matching against SciPy's, and a large fleet's pruning.

python benchmarks/pooling_simulator.py [peer] [matching] [pruning]      # `peer` needs the `bench` extra
"""

import argparse
from statistics import mean, median
from time import perf_counter
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from zoo.city import City, Day, draw_days, load_city
from zoo.interop.ridegym import city_network, env_like
from zoo.rules.pooling import Myopic, Nearest
from zoo.sim.matching import match
from zoo.sim.pooling import PoolingPolicy, PoolingSimulator
from zoo.sim.protocol import Outcome
from zoo.sim.rollout import rollout
from zoo.sim.scenarios import load_scenario


def window(city: City, day: Day, scale: int = 1, seed: int = 0, **fields: Any) -> PoolingSimulator:
    """The first evaluation window of `pooling`, with `scale` times its fleet and orders."""
    scenario = load_scenario("pooling", vehicles=1000 * scale, orders_per_minute=125 * scale, **fields)
    return next(scenario.simulators(city, day, seed))


def play(simulator: PoolingSimulator, policy: PoolingPolicy) -> tuple[float, Outcome]:
    started = perf_counter()
    outcome = rollout(simulator, policy, np.random.default_rng(0))
    return perf_counter() - started, outcome


def play_peer(ours: PoolingSimulator, network: Any) -> tuple[float, float, float]:
    """Seconds of an episode on the same orders, median milliseconds of a step, and the share of orders assigned."""
    orders, scenario, env = ours.orders, ours.scenario, env_like(ours, network)
    observations, _ = env.reset(seed=0)
    step_s, assigned, started = [], 0, perf_counter()
    for _ in range(scenario.minutes):
        actions = peer_nearest(observations, network, ours)
        decided = perf_counter()
        observations, *_ = env.step(actions)
        step_s.append(perf_counter() - decided)
        assigned += len(actions)
    return perf_counter() - started, 1000 * median(step_s), assigned / len(orders)


def peer_nearest(observations: dict[int, Any], network: Any, ours: PoolingSimulator) -> dict[int, Any]:
    """ride-gym ships no such policy. This one is vectorised, uses our matching and checks no detours."""
    fleet, waiting = [seen["self"] for seen in observations.values()], observations[0]["pending_orders"]
    free = [v for v in fleet if v["onboard_passengers"] == v["committed_passengers"] < v["capacity"]]
    at = np.array([network.snap(vehicle["location"]) for vehicle in free], dtype=int)
    origin = np.array([network.snap(order["origin"]) for order in waiting], dtype=int)
    travel, longest = ours.city.travel, ours.scenario.max_pickup_min
    minutes = travel.hour_factor[ours.hour] * travel.drive_min[at][:, origin]
    row, column = np.nonzero(minutes <= longest)
    chosen = match(row, column, longest + 1 - minutes[row, column], minutes.shape)
    return {free[row[pair]]["driver_id"]: {"orders": [waiting[column[pair]]["order_id"]]} for pair in chosen}


def peer(city: City, day: Day) -> None:
    print("| Vehicles | Orders a minute | Measure | ride-gym | Ours | Ratio |\n|---|---|---|---|---|---|")
    network = city_network(city, window(city, day).hour)
    for scale in (1, 5):
        their_s, their_step_ms, their_share = play_peer(window(city, day, scale), network)
        runs = [play(window(city, day, scale), Nearest()) for _ in range(3)]
        our_s, our_step_ms = median(s for s, _ in runs), median(outcome.timings["step_ms"] for _, outcome in runs)
        size = f"| {1000 * scale:,} | {125 * scale}"
        print(f"{size} | `step_ms` | {their_step_ms:.1f} | {our_step_ms:.2f} | {their_step_ms / our_step_ms:.0f} |")
        print(f"{size} | `nearest` episode, s | {their_s:.2f} | {our_s:.3f} | {their_s / our_s:.0f} |")
        print(f"{size} | orders assigned | {their_share:.0%} | {runs[0][1].metrics['service_rate']:.0%} | |")


def matching(city: City, day: Day) -> None:
    print("| Scenario | Pairs | Pair table, ms | Matching, ms | SciPy's matching, ms |\n|---|---|---|---|---|")
    for name in ("pooling", "pooling_rush"):
        simulator, rows = next(load_scenario(name).simulators(city, day, 0)), []
        while not simulator.done:
            observation, started = simulator.observe(), perf_counter()
            pairs, listed = observation.pairs, perf_counter()
            assignment, matched = pairs.assign(pairs.reward), perf_counter()
            matrix = pairs.dense(np.maximum(pairs.reward, 0.0))[observation.plan.available].astype(np.float64)
            built = perf_counter()
            best = linear_sum_assignment(matrix, maximize=True)
            rows.append([len(pairs), *(1000 * s for s in (listed - started, matched - listed, perf_counter() - built))])
            assert np.isclose(simulator.step(assignment).sum(), matrix[best].sum())
        count, *times = np.mean(rows, axis=0)
        print(f"| `{name}` | {count:,.0f} | {' | '.join(f'{ms:.2f}' for ms in times)} |")


def pruning(city: City, day: Day) -> None:
    print("| Vehicles | Pairs | `myopic` episode, s | Against 1,000 vehicles | Reward |\n|---|---|---|---|---|")
    cases = (("all", 1, {}), ("pruned", 10, {}), ("all", 10, {"prune_above": 10_000}))
    # Seed by seed, so that a busy machine slows all three alike.
    rounds = [[play(window(city, day, scale, seed, **own), Myopic()) for _, scale, own in cases] for seed in range(3)]
    small_s = median(runs[0][0] for runs in rounds)
    for (label, scale, _), runs in zip(cases, zip(*rounds, strict=True), strict=True):
        seconds, reward = median(s for s, _ in runs), mean(outcome.metrics["reward"] for _, outcome in runs)
        print(f"| {1000 * scale:,} | {label} | {seconds:.3f} | {seconds / small_s:.1f} | {reward:,.0f} |")


def main() -> None:
    parts = {part.__name__: part for part in (peer, matching, pruning)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts))
    chosen = parser.parse_args().parts
    if unknown := set(chosen) - set(parts):
        parser.error(f"unknown part {unknown.pop()!r}")
    city = load_city("manhattan")
    play(window(city, draw_days(city, [0])[0]), Myopic())  # compiles, or loads the compiled kernels
    for name in chosen:
        parts[name](city, draw_days(city, [0], scale=1 if name == "matching" else 5)[0])
        print()


if __name__ == "__main__":
    main()
