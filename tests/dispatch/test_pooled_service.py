"""A pooled service that keeps nothing but what `dispatch` returns, and drives the stops as they are listed."""

import numpy as np
import pytest

import zoo
from tests.dispatch.street import ago, at, order, vehicle
from tests.pooling.towns import street

CITY = street(edge_min=1.0, boarding_min=0.0)
SEATS, PICKUP_MIN, LATE_MIN = 3, 5, 4
SCENARIOS = {
    "pooling_day": {"tau_s": 60 * PICKUP_MIN, "delay_taus": LATE_MIN / PICKUP_MIN},
    "street": {"max_pickup_min": PICKUP_MIN, "max_detour_min": LATE_MIN, "least_pickup_min": 0},
}
NODE_AT = {at(node)["lat"]: node for node in range(12)}


@pytest.mark.parametrize("task", SCENARIOS)
@pytest.mark.parametrize("keeps_stops", [True, False])
def test_every_promise_holds_when_the_stops_are_driven_in_order(task, keeps_stops):
    policy = zoo.load("nearest", CITY, zoo.load_scenario(task, capacity=SEATS, **SCENARIOS[task]))
    rng, place, riders, routes, plans, fullest, served = np.random.default_rng(1), [2, 6, 9], {}, {}, {}, 0, 0
    for minute in range(60):
        now = ago(-minute)
        trips = rng.integers((12, 12, 2), size=(2 * (minute < 40), 3)).tolist()
        orders = {10 * minute + n: order(10 * minute + n, a, b, passengers=1 + c) for n, (a, b, c) in enumerate(trips)}
        in_order = [riders[stop["order_id"]] for plan in plans.values() for stop in plan if stop["kind"] == "dropoff"]
        tables = [vehicle(v, node) for v, node in enumerate(place)], list(orders.values()), now, in_order
        matches = policy.dispatch(*tables, stops=routes if keeps_stops else None)
        assert set(matches["order_id"]) | set(matches.attrs["unmatched"]) == set(orders)
        for v, key in zip(matches["vehicle_id"], matches["order_id"], strict=True):
            riders[key] = orders[key] | {"vehicle_id": v, "assigned_time": now, "pickup_time": None}
        routes |= matches.attrs["stops"]
        plans |= {
            v: [stop | {"due": minute + stop["arrival_min"]} for stop in own]
            for v, own in matches.attrs["stops"].items()
        }
        for v, plan in plans.items():
            while plan and NODE_AT[plan[0]["lat"]] == place[v]:
                stop = plan.pop(0)
                own = riders[stop["order_id"]]
                assert minute == pytest.approx(stop["due"], abs=1e-3)
                if stop["kind"] == "pickup":
                    own["pickup_time"] = now
                    assert (now - own["assigned_time"]).seconds <= 60 * PICKUP_MIN
                else:
                    start = riders.pop(stop["order_id"])["pickup_time" if task == "street" else "assigned_time"]
                    assert (now - start).seconds <= 60 * (abs(NODE_AT[own["origin_lat"]] - place[v]) + LATE_MIN)
                    served += 1
                aboard = [x["passengers"] for x in riders.values() if x["vehicle_id"] == v and x["pickup_time"]]
                fullest = max(fullest, sum(aboard))
            place[v] += int(np.sign(NODE_AT[plan[0]["lat"]] - place[v])) if plan else 0
    assert not riders and fullest == SEATS and served > 25
