"""A policy that acts with noise, and keeps what it saw and did."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from zoo.arrays import Floats
from zoo.features.pooling import Frame
from zoo.learners.pooling.experience import Step
from zoo.learners.pooling.policy import Noise, ScoringPolicy
from zoo.learners.pooling.prices import lowest_order_prices, order_prices
from zoo.sim.pooling import Assignment, PoolingObservation
from zoo.sim.protocol import Policy

RIVALS_PER_MATCH = 2  # kept beside the pairs taken, for the policy gradient's softmax


class Explorer(Policy[PoolingObservation, Assignment]):
    """Keeps each step with its matches and `spare_pairs` others (None: all).

    A vehicle pays `price_share` of its order's dual price; with None, no prices are worked out. With `marginal` it
    pays the lowest dual price in full.
    """

    task = "pooling"

    def __init__(
        self,
        policy: ScoringPolicy,
        noise: Noise,
        spare_pairs: int | None,
        price_share: float | None = None,
        marginal: bool = False,
    ) -> None:
        self.policy, self.noise, self.spare_pairs, self.price_share = policy, noise, spare_pairs, price_share
        self.marginal = marginal
        self.steps: dict[np.random.Generator, list[Step]] = defaultdict(list)  # an episode is known by its generator

    def act(self, observation: PoolingObservation, rng: np.random.Generator) -> Assignment:
        return self.act_many([observation], [rng])[0]

    def act_many(
        self, observations: Sequence[PoolingObservation], rngs: Sequence[np.random.Generator]
    ) -> list[Assignment]:
        tables, frames = self.policy.view.show(observations)
        assignments = []
        merits = self.policy.merits(frames)
        for seen, pairs, frame, merit, rng in zip(observations, tables, frames, merits, rngs, strict=True):
            step = self._explore(frame, merit, rng)._replace(minute=seen.elapsed_min)
            assignments.append(Assignment(pairs.vehicle[step.taken], pairs.order[step.taken]))
            self.steps[rng].append(self._trim(step, merit, rng))
        return assignments

    def _explore(self, frame: Frame, merit: Floats, rng: np.random.Generator) -> Step:
        best = self.policy.match(frame, merit)
        taken = self.policy.match(frame, self.policy.perturb(frame, merit, self.noise, rng))
        price = np.zeros(len(frame.orders), dtype=np.float32)
        if self.marginal:
            price = lowest_order_prices(frame.pair_vehicle, frame.pair_order, merit, best, frame.shape)
        elif self.price_share is not None:
            price = self.price_share * order_prices(frame.pair_vehicle, frame.pair_order, merit, best, frame.shape)
        returns, team_return = (np.full(size, np.nan, dtype=np.float32) for size in (len(frame.vehicles), 1))
        return Step(frame, taken, best, price, returns, team_return)

    def _trim(self, step: Step, merit: Floats, rng: np.random.Generator) -> Step:
        """Keep the pairs of both matchings, some spare ones and, where orders have prices, the closest rivals."""
        if self.spare_pairs is None:
            return step
        frame, is_kept = step.frame, np.zeros(len(merit), dtype=np.bool_)
        is_kept[step.taken] = is_kept[step.best] = True
        if self.spare_pairs:
            is_kept[rng.choice(len(merit), min(self.spare_pairs, len(merit)), replace=False)] = True
        if self.price_share is not None and len(step.taken):
            surplus, held = merit - step.price.take(frame.pair_order), np.full(len(frame.vehicles), np.inf)
            held[frame.pair_vehicle[step.taken]] = surplus[step.taken]
            shortfall = held.take(frame.pair_vehicle) - surplus
            rivals = np.flatnonzero(np.isfinite(shortfall))
            count = min((1 + RIVALS_PER_MATCH) * len(step.taken), len(rivals))
            is_kept[rivals[np.argpartition(shortfall[rivals], count - 1)[:count]]] = True
        kept = np.flatnonzero(is_kept)
        taken, best = np.searchsorted(kept, step.taken), np.searchsorted(kept, step.best)
        return step._replace(frame=frame.keep_pairs(kept), taken=taken, best=best)
