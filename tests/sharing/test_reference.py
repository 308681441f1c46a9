"""General insertion against brute force, at every decision of episodes that a plain simulator plays alongside."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from tests.pooling.towns import day_of, maze
from tests.sharing.reference import Fleet
from tests.street.towns import Erratic, episode, play
from zoo.errors import ZooError
from zoo.sim.fleet.pairs import Assignment
from zoo.sim.pooling import PoolingPolicy
from zoo.sim.pooling_day import simulator as day_simulator
from zoo.sim.pooling_day.spreading import spread
from zoo.sim.scenarios import load_scenario
from zoo.sim.street.rebalancing import Rebalancing


class Fickle(PoolingPolicy):
    def score(self, observation, rng):
        return rng.random(len(observation.pairs)) - 0.2


def compare_decision(seen, plain, takers, waiting, reward_of):
    """Every pair and its two places; every other pair is refused. Returns the kinds of insertion that were met."""
    assert seen.vehicles.node.tolist() == [cab.node for cab in plain.cabs]
    np.testing.assert_allclose(seen.vehicles.ready_min, [max(x.ready - plain.now, 0) for x in plain.cabs], atol=1e-4)
    assert seen.orders.price.tolist() == plain.orders.price[waiting].tolist()
    tried = {(v, at): plain.offer(plain.cabs[v], order) for v in takers for at, order in enumerate(waiting)}
    offers, pairs = {pair: offer for pair, offer in tried.items() if offer}, seen.pairs
    listed = list(zip(pairs.vehicle.tolist(), pairs.order.tolist(), strict=True))
    assert sorted(listed) == sorted(offers)
    ours = pairs.pickup_min, pairs.added_min, pairs.busy_min, pairs.before_pickup, pairs.before_dropoff, pairs.reward
    theirs = [(*offers[v, at][:5], reward_of(waiting[at], offers[v, at])) for v, at in listed]
    np.testing.assert_allclose(np.column_stack(ours), np.reshape(theirs, (-1, 6)), atol=1e-4)
    for vehicle, order in sorted(set(tried) - set(offers))[:2]:
        with pytest.raises(ZooError, match="Illegal assignment"):
            seen.pairs_of(Assignment(np.array([vehicle]), np.array([order])))
    return Counter(
        (x.before_pickup > 0, x.before_dropoff > x.before_pickup, len(x.route) > x.before_dropoff + 2)
        for x in offers.values()
    )


def compare_outcome(outcome, plain):
    served = sorted(plain.cab_of)
    assert len(served) > 10 and np.flatnonzero(outcome.vehicle >= 0).tolist() == served
    ours = outcome.vehicle, outcome.assigned_min, outcome.pickup_min, outcome.dropoff_min
    for own, theirs in zip(ours, (plain.cab_of, plain.assigned, plain.pickup, plain.dropoff), strict=True):
        np.testing.assert_allclose(own[served], [theirs[order] for order in served], rtol=0, atol=1e-4)
    assert outcome.metrics["km"] == pytest.approx(sum(cab.km for cab in plain.cabs))
    return served


@pytest.mark.parametrize("seed", range(8))
def test_the_pooled_street_agrees_with_a_plain_simulator(seed):
    """The seed's bits switch on cancellation, shifts and recorded rides. Traffic changes half-way."""
    rng, count, vehicles, capacity = np.random.default_rng(seed), 70, 6, 2 + seed % 3
    city, start, step_s = maze(rng, 9), 60 * int(rng.integers(1, 23)) - 15, (60, 30, 120)[seed // 3]
    day = day_of(np.sort(rng.uniform(start, start + 30, count)), *rng.integers(9, size=(2, count)))
    day = replace(day, passengers=rng.choice([0, 1, 1, 1, 1, 1, 2, 5], count))
    day = replace(day, ride_min=rng.uniform(0.3, 9, count)) if seed & 4 else day
    luck = rng.random(count) / 3 if seed & 1 else None
    shifts = rng.uniform([start - 10, start + 15], [start + 10, start + 50], (vehicles, 2)) if seed & 2 else None
    fields = {"start_minute": start, "minutes": 30, "step_s": step_s, "capacity": capacity, "max_wait_min": 2}
    nodes, fixed_min = rng.integers(9, size=vehicles), 0.625 * (seed % 3 != 1)
    simulator = episode(
        city, day, nodes, shifts, Rebalancing(), luck, max_detour_min=4, fixed_pickup_min=fixed_min, **fields
    )
    plain = Fleet(city, day, day.passengers.clip(1), nodes, capacity, 2 * capacity, 8, 4, math.inf, 0.5)
    plain.fixed_min = fixed_min
    if day.ride_min is not None:
        trips = zip(
            day.origin,
            day.destination,
            city.travel.hour_factor[day.minute.astype(int) // 60],
            day.ride_min,
            strict=True,
        )
        driving = [(max(took - 0.75 * x, 0), x * plain.length(a, b)[0]) for a, b, x, took in trips if a != b]
        plain.loaded_pace = np.divide(*np.sum(driving, axis=0))
    roster, cancelled, kinds = simulator.roster, set(), Counter()

    def set_clock(now):
        plain.now, plain.factor = now, city.travel.hour_factor[math.ceil(now / 60) - 1]

    def follow(seen, assignment, rewards):
        now = plain.now
        waiting = [x for x in range(count) if 0 < now - day.minute[x] <= 2 and x not in {*plain.assigned, *cancelled}]
        takers = [v for v in range(vehicles) if roster.start_min[v] <= now <= roster.end_min[v]]
        kinds.update(compare_decision(seen, plain, takers, waiting, lambda x, y: day.price[x] - 0.5 * y.added_km))
        for number, order in zip(assignment.vehicle, np.take(waiting, assignment.order), strict=True):
            km = plain.length(plain.cabs[number].node, day.origin[order])[1]
            if luck is not None and luck[order] < 0.029 * math.exp(0.75 * min(km, 2)):
                cancelled.add(order)
            else:
                plain.assign(number, order, math.nan if day.ride_min is None else day.ride_min[order])
        for number, node in zip(simulator.last_moves.vehicle, simulator.last_moves.node, strict=True):
            plain.send(number, node)
        for cab, end in zip(plain.cabs, roster.end_min, strict=True):
            cab.stops = cab.route if now >= start + 30 or end < now + step_s / 60 else cab.stops
            plain.drive(cab, now + step_s / 60)
        set_clock(now + step_s / 60)

    set_clock(start + step_s / 60)
    outcome = play(simulator, Erratic(), follow)
    for cab in plain.cabs:
        plain.drive(cab, math.inf)
    served, metrics = compare_outcome(outcome, plain), outcome.metrics
    assert set(np.flatnonzero(outcome.cancelled)) == cancelled and len(kinds) >= 5
    assert metrics["profit"] == pytest.approx(day.price[served].sum() - 0.5 * metrics["km"])
    assert simulator.profit == pytest.approx(metrics["profit"])
    assert metrics["empty_share"] == pytest.approx(1 - sum(cab.loaded_km for cab in plain.cabs) / metrics["km"])
    rides = [(plain.cab_of[order], plain.pickup[order], plain.dropoff[order]) for order in served]
    met = [sum(v == w and min(b, d) > max(a, c) + 1e-6 for w, c, d in rides) > 1 for v, a, b in rides]
    assert metrics["shared_rate"] == pytest.approx(np.mean(met)) and any(met)


@pytest.mark.parametrize("seed", range(6))
def test_pooling_day_agrees_with_a_plain_simulator(seed, monkeypatch):
    rng, vehicles, capacity, tau_min = np.random.default_rng(seed), 5, (1, 2, 4)[seed % 3], (6, 5)[seed % 2]
    city = maze(rng, 9)
    city = replace(city, travel=replace(city.travel, boarding_min=0.0, hour_factor=np.ones(24))) if seed > 1 else city
    # Demand comes in two bursts, so that vehicles are short, and then idle.
    minute = np.sort(rng.uniform(0, 6, 90) + rng.choice([600, 622], 90))
    day = day_of(minute, *rng.integers(9, size=(2, 90)))
    fields = {"vehicles": vehicles, "capacity": capacity, "tau_s": 60 * tau_min, "targets": 3, "recent_requests": 4}
    simulator = load_scenario("pooling_day", start_minute=600, minutes=30, **fields).simulator(city, day, seed)
    orders, nodes = day.select(day.origin != day.destination), simulator.observe().vehicles.node
    limits = tau_min, math.inf, 2 * tau_min, 0
    plain = Fleet(city, orders, [1] * len(orders), nodes, capacity, 2 * capacity + 1, *limits)
    plain.now, plain.factor, takers, spreads, kinds = (
        600,
        np.median(city.travel.hour_factor),
        range(vehicles),
        [],
        Counter(),
    )
    monkeypatch.setattr(day_simulator, "spread", lambda *x: spreads.append((x[2], spread(*x))) or spreads[-1][1])

    def waiting():
        return [x for x in np.flatnonzero(orders.minute // 1 == plain.now) if x not in plain.assigned]

    def rebalance():
        idle = [number for number, cab in enumerate(plain.cabs) if not cab.route]
        if idle and len(recent := orders.origin[orders.minute < plain.now + 1][-4:]):
            targets, goals = spreads.pop()
            assert len(targets) == min(3, len(idle)) and set(targets) <= set(recent)
            assert sorted(goals) == sorted(np.resize(targets, len(idle)))
            cost = np.array([[plain.length(plain.cabs[number].node, goal)[0] for goal in goals] for number in idle])
            assert cost.trace() == cost[linear_sum_assignment(cost)].sum()
            for number, goal in zip(idle, goals, strict=True):
                plain.send(number, goal)
            kinds["move"] += 1

    def follow(seen, assignment, rewards):
        nonlocal takers
        assert seen.minute == plain.now
        kinds.update(compare_decision(seen, plain, takers, offered := waiting(), lambda *_: 1))
        for number, at in zip(assignment.vehicle, assignment.order, strict=True):
            plain.assign(number, offered[at])
        takers = assignment.vehicle.tolist()
        if any(plain.offer(plain.cabs[number], order) for number in takers for order in waiting()):
            kinds["further round"] += 1
            return
        rebalance()
        plain.now, takers = plain.now + 1, range(vehicles)
        for cab in plain.cabs:
            plain.drive(cab, plain.now)

    outcome = play(simulator, Fickle(), follow)
    for cab in plain.cabs:
        cab.stops = cab.route
        plain.drive(cab, math.inf)
    assert outcome.metrics["reward"] == len(compare_outcome(outcome, plain)) and not spreads
    assert kinds["move"] and (capacity == 1 or (kinds["further round"] and len(kinds) >= 7))
