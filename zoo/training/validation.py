"""Validation in the simulator, and the best weights so far."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor

from zoo.city import City, Day
from zoo.evaluation.compare import mean_metrics, play
from zoo.evaluation.intervals import defined_mean
from zoo.learners.method import Method
from zoo.rules import make_rule
from zoo.sim.protocol import Policy, Scenario
from zoo.training.ranks import gather


class Validation:
    """Scores a policy by its gain over the task's first rule, averaged over `scenarios`. Ranks share the episodes."""

    def __init__(self, city: City, scenarios: Sequence[Scenario], days: Sequence[Day], seeds: Sequence[int]) -> None:
        self.city, self.scenarios = city, scenarios
        self.jobs = [(scenario, day, seed) for scenario in scenarios for day in days for seed in seeds]
        self.best: dict[str, Any] = {}  # gain, epoch, weights
        self._baseline: list[dict[str, float]] = []

    def run(self, method: Method) -> dict[str, float]:
        """The metrics in the first scenario, and the gain."""
        rank, ranks = method.global_rank, method.trainer.world_size
        task = self.scenarios[0]
        self._baseline = self._baseline or self._play(make_rule(task.rules[0], self.city, task), rank, ranks)
        method.network.eval()
        own = self._play(method.policy, rank, ranks)
        method.network.train()
        pairs = [(mine[task.objective], rule[task.objective]) for mine, rule in zip(own, self._baseline, strict=True)]
        gain = float(np.mean([(mine - rule) / (abs(rule) or 1) for mine, rule in pairs]))
        if method.is_candidate and gain > self.best.get("gain", -np.inf):
            weights: dict[str, Tensor] = {
                name: x.detach().cpu().clone() for name, x in method.network.state_dict().items()
            }
            self.best = {"gain": gain, "epoch": method.current_epoch + 1, "weights": weights}
        return own[0] | {"gain": gain}

    def _play(self, policy: Policy, rank: int, ranks: int) -> list[dict[str, float]]:
        """Mean metrics for each scenario."""
        mine = [
            mean_metrics(play(policy, scenario, self.city, day, seed)) for scenario, day, seed in self.jobs[rank::ranks]
        ]
        shares = gather(mine)
        rows = [shares[job % ranks][job // ranks] for job in range(len(self.jobs))]
        table = np.array([list(row.values()) for row in rows]).reshape(len(self.scenarios), -1, len(rows[0]))
        return [dict(zip(rows[0], means.tolist(), strict=True)) for means in defined_mean(table, axis=1)]
