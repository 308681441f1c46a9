"""A model's check score: what it earns in one short simulated episode, for telling whether a copy still acts alike."""

from dataclasses import replace
from typing import Any

import numpy as np

from zoo.city import draw_days
from zoo.sim.protocol import Policy
from zoo.sim.rollout import rollout

CHECK_DAY = 8000  # apart from the simulated days that train, test or size a scenario
HAILING_MINUTES, POOLING_MINUTES = 120, 15
# Another CPU rounds otherwise. That can turn a near tie, after which the episode takes another course.
TOLERANCE = 0.01


def check_score(policy: Policy) -> dict[str, Any]:
    city, scenario = policy.city, policy.scenario
    assert city is not None and scenario is not None
    (day,) = draw_days(city, [CHECK_DAY])
    if scenario.task == "pooling":
        # The standard reward, so that no code is imported.
        scenario = replace(scenario, minutes=POOLING_MINUTES, reward=None)  # type: ignore[call-arg]
        episode = f"the first {POOLING_MINUTES} minutes of the evaluation on {day.label}"
    else:
        ends = np.searchsorted(day.minute, day.minute + HAILING_MINUTES)
        first = int(np.argmax(ends - np.arange(len(day)))) if len(day) else 0
        day = day.select(slice(first, ends[first] if len(day) else 0))
        episode = f"the orders of the busiest {HAILING_MINUTES} minutes of {day.label}"
    outcome = rollout(next(scenario.simulators(city, day, 0)), policy, np.random.default_rng(0))
    value = round(outcome.metrics[scenario.objective], 2)
    return {"episode": episode, "metric": scenario.objective, "value": value, "tolerance": TOLERANCE}
