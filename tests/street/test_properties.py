"""What holds under any legal play, and agreement with the plain simulator."""

import numpy as np
import pytest

from tests.street.reference import Reference
from tests.street.towns import Erratic, play, random_episode

# Every mix of cancellation, shifts and recorded durations, each with two lengths of step.
STEPS_S = [5, 13, 30, 45, 60, 60, 90, 120]
CASES = [(seed, STEPS_S[(seed + seed // 8 * 5) % 8]) for seed in range(16)]


@pytest.mark.parametrize(("seed", "step_s"), CASES)
def test_the_engine_agrees_with_a_plain_simulator(seed, step_s):
    simulator, luck = random_episode(seed, step_s, candidates=100)
    plain = Reference(simulator.city, simulator.scenario, simulator.orders, simulator.roster, luck)

    def follow(seen, assignment, rewards):
        pairs, offers, moves = seen.pairs, plain.offers(), simulator.last_moves
        assert seen.vehicles.node.tolist() == [cab.node for cab in plain.cabs]
        np.testing.assert_allclose(
            seen.vehicles.ready_min, [max(x.ready - plain.now, 0) for x in plain.cabs], atol=1e-4
        )
        assert seen.orders.price.tolist() == simulator.orders.price[plain.waiting()].tolist()
        listed = list(zip(pairs.vehicle.tolist(), pairs.order.tolist(), strict=True))
        assert sorted(listed) == sorted(offers)
        promised = np.reshape([offers[pair] for pair in listed], (-1, 2))
        np.testing.assert_allclose(np.column_stack([pairs.pickup_min, pairs.reward]), promised, atol=1e-4)
        plain.step(zip(assignment.vehicle, assignment.order, strict=True), zip(moves.vehicle, moves.node, strict=True))

    outcome = play(simulator, Erratic(), follow)
    served = sorted(plain.cab_of)
    assert len(served) > 5 and np.flatnonzero(outcome.vehicle >= 0).tolist() == served
    assert set(np.flatnonzero(outcome.cancelled)) == plain.cancelled
    ours = outcome.vehicle, outcome.assigned_min, outcome.pickup_min, outcome.dropoff_min
    for own, theirs in zip(ours, (plain.cab_of, plain.assigned, plain.pickup, plain.dropoff), strict=True):
        np.testing.assert_allclose(own[served], [theirs[order] for order in served], rtol=0, atol=1e-4)
    km, loaded_km = sum(cab.km for cab in plain.cabs), sum(cab.loaded_km for cab in plain.cabs)
    assert outcome.metrics["profit"] == pytest.approx(simulator.orders.price[served].sum() - 0.5 * km)
    assert outcome.metrics["empty_share"] == pytest.approx(1 - loaded_km / km)


@pytest.mark.parametrize(("seed", "step_s"), CASES)
def test_orders_and_vehicles_obey_the_rules_under_random_play(seed, step_s):
    simulator, luck = random_episode(800 + seed, step_s, candidates=1)
    rules, orders, roster, travel = simulator.scenario, simulator.orders, simulator.roster, simulator.city.travel
    seen_at, given = [], []

    def note(seen, assignment, rewards):
        assert len(seen.vehicles) == len(roster)
        assert (np.isfinite(seen.riders.aboard_min) & (seen.riders.seats > 0)).sum(axis=1).max() <= 1
        seen_at.append((seen.vehicles.node, seen.minute + seen.vehicles.ready_min))
        given.extend(seen.orders.price[assignment.order] - 10)  # a price names its order

    outcome = play(simulator, Erratic(), note)
    is_served = outcome.vehicle >= 0
    assigned, pickup, dropoff = outcome.assigned_min, outcome.pickup_min, outcome.dropoff_min
    assert sorted(given) == np.flatnonzero(is_served | outcome.cancelled).tolist()
    assert not (is_served & outcome.cancelled).any() and outcome.cancelled.any() == (luck is not None)
    assert (np.isfinite([assigned, pickup, dropoff]) == is_served).all()
    assert simulator.profit == pytest.approx(outcome.metrics["profit"])

    served = np.flatnonzero(is_served)
    served = served[np.lexsort((pickup[served], outcome.vehicle[served]))]
    vehicle, waited, fetched = outcome.vehicle[served], (assigned - orders.minute)[served], (pickup - assigned)[served]
    assert (waited > 0).all() and (waited <= rules.max_wait_min).all() and (dropoff > pickup)[served].all()
    assert (roster.start_min[vehicle] <= assigned[served]).all()
    assert (np.minimum(assigned[served], rules.end_minute) <= roster.end_min[vehicle]).all()
    assert fetched.min() >= rules.least_pickup_min - 1e-6
    # No hour is quicker than the edges' own times, so nothing gets anywhere sooner than they allow.
    is_next = vehicle[1:] == vehicle[:-1]
    before, after = served[:-1][is_next], served[1:][is_next]
    least_min = travel.drive_min[orders.destination[before], orders.origin[after]]
    assert (pickup[after] >= dropoff[before] + least_min - 1e-4).all()
    if orders.ride_min is None:
        node, minute = map(np.array, zip(*seen_at, strict=True))
        assert (np.diff(minute, axis=0) >= travel.drive_min[node[:-1], node[1:]] - 1e-4).all()
        # The ride that a vehicle is still ending may take up to half as long again in the next hour.
        assert (fetched <= rules.max_pickup_min + step_s / 120 * (np.abs(assigned[served] % 60 - 30) > 27) + 1e-4).all()


def test_an_observation_stays_as_it_was():
    simulator, kept = random_episode(7, 60)[0], []

    def arrays(seen):
        return [x for part in (seen.vehicles, seen.riders, seen.orders) for x in vars(part).values()] + [*seen.stops]

    def keep():
        kept.append((seen := simulator.observe(), [array.copy() for array in arrays(seen)]))
        return seen

    while not simulator.done:
        simulator.step(Erratic().act(keep(), np.random.default_rng(len(kept))))
    for seen, copies in kept:
        np.testing.assert_equal(arrays(seen), copies)
