"""A policy that acts with noise, and keeps what it saw and did."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.features.pooling import Frame
from zoo.learners.pooling.experience import Step
from zoo.learners.pooling.policy import Noise, ScoringPolicy
from zoo.learners.pooling.prices import lowest_order_prices, order_prices
from zoo.sim.pooling import Assignment, PoolingObservation
from zoo.sim.protocol import Policy


@dataclass(frozen=True)
class Keeping:
    """What is kept of a step, beside its matches."""

    spare_pairs: int | None = 0  # drawn at random; None: all
    rivals: int = 0  # for each match, the pairs that its vehicle liked almost as well
    price_share: float | None = None  # of an order's dual price, which its vehicle pays; None: no prices are worked out
    marginal: bool = False  # the lowest dual prices, and not the middle ones; returns less the fleet's average
    sample: int | None = None  # so many of its matches, of its other vehicles and of the orders left; None: all


class Explorer(Policy[PoolingObservation, Assignment]):
    task = "pooling"
    decides_alone = True  # it learns only from the matches that it chose

    def __init__(self, policy: ScoringPolicy, noise: Noise, keeping: Keeping) -> None:
        self.policy, self.noise, self.keeping = policy, noise, keeping
        self.steps: dict[np.random.Generator, list[Step]] = defaultdict(list)  # an episode is known by its generator

    def act(self, observation: PoolingObservation, rng: np.random.Generator) -> Assignment:
        return self.act_many([observation], [rng])[0]

    def act_many(
        self, observations: Sequence[PoolingObservation], rngs: Sequence[np.random.Generator]
    ) -> list[Assignment]:
        tables, frames = self.policy.view.show(observations)
        assignments = []
        appraisals = self.policy.appraise(frames)
        for seen, pairs, frame, (merit, held), rng in zip(observations, tables, frames, appraisals, rngs, strict=True):
            step = self._explore(frame, merit, held, rng)._replace(minute=seen.elapsed_min)
            assignments.append(Assignment(pairs.vehicle[step.taken], pairs.order[step.taken]))
            if held is not None:
                step = step._replace(order_keys=order_keys(seen))
            self.steps[rng].append(self._trim(step, merit, held, rng))
        return assignments

    def _explore(self, frame: Frame, merit: Floats, held: Floats | None, rng: np.random.Generator) -> Step:
        best = self.policy.match(frame, merit)
        taken = self.policy.match(frame, self.policy.perturb(frame, merit, self.noise, rng))
        price = np.zeros(len(frame.orders), dtype=np.float32)
        if self.keeping.price_share is not None:
            dual = lowest_order_prices if self.keeping.marginal else order_prices
            price = self.keeping.price_share * dual(frame.pair_vehicle, frame.pair_order, merit, best, frame.shape)
        sizes = len(frame.vehicles), 1, len(frame.orders)
        returns, team_return, order_returns = (np.full(size, np.nan, dtype=np.float32) for size in sizes)
        return Step(frame, taken, best, price if held is None else price + held, returns, team_return, order_returns)

    def _trim(self, step: Step, merit: Floats, held: Floats | None, rng: np.random.Generator) -> Step:
        """Keep the pairs of both matchings, some spare ones and the closest rivals."""
        spare_pairs, rivals_per_match = self.keeping.spare_pairs, self.keeping.rivals
        if spare_pairs is None:
            return step
        frame, is_kept = step.frame, np.zeros(len(merit), dtype=np.bool_)
        is_kept[step.taken] = is_kept[step.best] = True
        if spare_pairs:
            is_kept[rng.choice(len(merit), min(spare_pairs, len(merit)), replace=False)] = True
        if rivals_per_match and len(step.taken):
            surplus = merit - (step.price if held is None else step.price - held).take(frame.pair_order)
            own_surplus = np.full(len(frame.vehicles), np.inf)
            own_surplus[frame.pair_vehicle[step.taken]] = surplus[step.taken]
            shortfall = own_surplus.take(frame.pair_vehicle) - surplus
            rivals = np.flatnonzero(np.isfinite(shortfall))
            count = min((1 + rivals_per_match) * len(step.taken), len(rivals))
            is_kept[rivals[np.argpartition(shortfall[rivals], count - 1)[:count]]] = True
        kept = np.flatnonzero(is_kept)
        taken, best = np.searchsorted(kept, step.taken), np.searchsorted(kept, step.best)
        return step._replace(frame=frame.keep_pairs(kept), taken=taken, best=best)


def order_keys(seen: PoolingObservation) -> Ints:
    """[orders] numbers that follow an order from step to step: its request, to 1/64 minute, and its two nodes."""
    request, nodes = np.round(64 * (seen.elapsed_min - seen.orders.age_min)).astype(np.int64), len(seen.city.grid)
    return (request * nodes + seen.orders.origin) * nodes + seen.orders.destination
