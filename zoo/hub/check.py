"""A model's check scores, from one short simulated episode. They tell whether it still acts as it once did."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from zoo.city import draw_days
from zoo.rules import make_rule
from zoo.sim.protocol import Simulator
from zoo.sim.rollout import rollout

CHECK_DAY = 8000  # apart from the simulated days that train, test or size a scenario
HAILING_MINUTES, POOLING_MINUTES = 120, 15
# Another CPU rounds otherwise. That can turn a near tie, after which the model's own episode takes another course.
TOLERANCE = 0.01
# A rule's episode does not depend on the network, so scores along it can be held far tighter.
MEAN_SCORE_TOLERANCE = 0.001


def check_score(policy: Any) -> dict[str, Any]:
    """`value` is what the model earns. `mean_score` is the mean size of its matches' scores in a rule's episode."""
    episode, begin = _episode(policy)
    scenario, rng, scores = policy.scenario, np.random.default_rng(0), [np.zeros(0)]
    earned = rollout(begin(), policy, rng).metrics[scenario.objective]

    def ask_model(observation: Any, *_: Any) -> None:
        if policy.task == "pooling":
            scores.append(policy.act(observation, rng).score)
        elif len(observation.origin):
            taken, of_all = policy.choose(observation, rng)
            scores.append(of_all[taken])

    rollout(begin(), make_rule(scenario.rules[0], policy.city, scenario), np.random.default_rng(0), ask_model)
    sizes = np.abs(np.concatenate(scores))
    return {
        "episode": episode,
        "metric": scenario.objective,
        "value": round(earned, 2),
        "tolerance": TOLERANCE,
        "rule": scenario.rules[0],
        "mean_score": float(f"{sizes.sum() / max(len(sizes), 1):.6g}"),
        "mean_score_tolerance": MEAN_SCORE_TOLERANCE,
    }


def _episode(policy: Any) -> tuple[str, Callable[[], Simulator]]:
    """The episode in words, and a function that begins it."""
    city, scenario = policy.city, policy.scenario
    (day,) = draw_days(city, [CHECK_DAY])
    if policy.task == "pooling":
        scenario = replace(scenario, minutes=POOLING_MINUTES, reward=None)  # a stored reward is never imported
        words = f"the first {POOLING_MINUTES} minutes of the evaluation on {day.label}"
        return words, lambda: next(scenario.simulators(city, day, 0))
    if len(day):
        ends = np.searchsorted(day.minute, day.minute + HAILING_MINUTES)
        first = int(np.argmax(ends - np.arange(len(day))))
        day = day.select(slice(first, ends[first]))
    words = f"the orders of the busiest {HAILING_MINUTES} minutes of {day.label}"
    return words, partial(scenario.simulator, city, day, 0)
