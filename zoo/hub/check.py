"""A model's check scores, from one short simulated episode. They tell whether it still acts as it once did."""

from typing import Any

import numpy as np

from zoo.arrays import Floats
from zoo.city import draw_days
from zoo.rules import make_rule
from zoo.sim.rollout import rollout
from zoo.sim.tasks import task_named

CHECK_DAY = 8000  # apart from the simulated days that train, test or size a scenario
# A rule's episode does not depend on the network, so scores along it can be held far tighter than its earnings.
MEAN_SCORE_TOLERANCE = 0.001


def check_score(policy: Any) -> dict[str, Any]:
    """`value` is what the model earns. `mean_score` is the mean size of its matches' scores in a rule's episode."""
    scenario, rng = policy.scenario, np.random.default_rng(0)
    scores: list[Floats] = [np.zeros(0)]
    task, (day,) = task_named(scenario.task), draw_days(policy.city, [CHECK_DAY])
    episode, begin = task.check_episode(scenario, policy.city, day)
    earned = rollout(begin(), policy, rng).metrics[scenario.objective]

    def ask_model(observation: Any, *_: Any) -> None:
        scores.append(task.match_scores(policy, observation, rng))

    rollout(begin(), make_rule(scenario.rules[0], policy.city, scenario), np.random.default_rng(0), ask_model)
    sizes = np.abs(np.concatenate(scores))
    return {
        "episode": episode,
        "metric": scenario.objective,
        "value": round(earned, 2),
        "tolerance": task.check_tolerance,
        "rule": scenario.rules[0],
        "mean_score": float(f"{sizes.sum() / max(len(sizes), 1):.6g}"),
        "mean_score_tolerance": MEAN_SCORE_TOLERANCE,
    }
