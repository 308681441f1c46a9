from functools import cache

import numpy as np
import pandas as pd
import pytest

import zoo
from tests.dispatch.policies import single_ride_policies
from tests.dispatch.service_loop import ENDS, nearest_car, serve

CARS = 200


@cache
def requests():
    """A quarter of an hour of short and long trips round Midtown."""
    rng = np.random.default_rng(0)
    along, across = rng.normal(0, [[[0.012]], [[0.003]]], (2, 2, 150)).clip(-0.03, 0.03)
    ends = np.stack([40.755 + along, -73.982 + 0.72 * along + across], axis=1).reshape(4, -1)
    times = pd.Timestamp("2024-05-06 18:00") + pd.to_timedelta(np.sort(rng.uniform(0, 15, 150)), "min")
    return pd.DataFrame({"request_time": times, **dict(zip(ENDS, ends, strict=True))})


@cache
def by_nearest_car():
    return serve(nearest_car, requests(), CARS)


@pytest.mark.parametrize("name", single_ride_policies())
def test_with_cars_to_spare_a_policy_serves_what_the_nearest_car_does(name):
    own = serve(zoo.load(name).dispatch, requests(), CARS)
    assert by_nearest_car().served == 1
    assert own.served >= by_nearest_car().served - 0.01
    assert own.wait_min <= by_nearest_car().wait_min + 1
