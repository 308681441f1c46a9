"""The calls that a service makes before it is ready."""

import numpy as np

import zoo
from zoo.service.warm_up import made_up_calls, warm_up


def test_made_up_calls_leave_no_trace_in_a_models_unfamiliar_share(monkeypatch):
    monkeypatch.setattr("zoo.service.warm_up.SIZES", [(40, 120)])
    policy = zoo.load("nondbrem-base", scenario=zoo.load_scenario("street", demand=1e6))
    warm_up(policy)
    assert policy.unfamiliar_share == 0
    policy.dispatch(**made_up_calls(policy.city, 40, 120, np.random.default_rng(0))[0])
    assert policy.unfamiliar_share > 0.9
