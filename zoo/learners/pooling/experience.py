"""Playing an episode with noise, and the way its steps go into replay and come back as a batch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from zoo.arrays import Floats, Ints
from zoo.datamodules.replay import Record
from zoo.features.pooling import Frame
from zoo.learners.pooling.policy import Noise, ScoringPolicy
from zoo.learners.pooling.prices import order_prices
from zoo.nets.pooling.batch import Frames, collate, join_indices
from zoo.nets.segments import Segments
from zoo.sim.pooling import Assignment, PoolingObservation
from zoo.sim.protocol import Policy

HALF_PRECISION = ("vehicles", "riders", "orders", "zones", "pairs", "fleet")
RIVALS_PER_MATCH = 2  # kept beside the pairs taken, for the policy gradient's softmax


class Step(NamedTuple):
    frame: Frame
    taken: Ints  # [matches] positions of the pairs that were carried out
    best: Ints  # [matches] those that the policy would have chosen without noise
    price: Floats  # [orders] dual prices of that best matching; zeros where vehicles are not charged
    returns: Floats  # [vehicles] target for the Q of each vehicle's action, NaN where there is none
    team_return: Floats  # [1] likewise for the joint action, per vehicle of the fleet

    def record(self) -> Record:
        fields = self.frame._asdict() | dict(zip(self._fields[1:], self[1:], strict=True))
        return {name: x.astype(np.float16 if name in HALF_PRECISION else x.dtype, "C") for name, x in fields.items()}

    @classmethod
    def of(cls, record: Record) -> "Step":
        return cls(Frame(*(record[name] for name in Frame._fields)), *(record[name] for name in cls._fields[1:]))


class Batch(NamedTuple):
    frames: Frames
    taken: Tensor  # [matches]
    judged: Segments  # the matches of the leading frames, which the critics see
    price: Tensor  # [orders]
    returns: Tensor  # [vehicles]
    team_return: Tensor  # [frames]

    @classmethod
    def of(cls, steps: Sequence[Step], judged: int | None = None) -> "Batch":
        return cls(
            collate([step.frame for step in steps]),
            join_matchings([step.taken for step in steps], steps),
            Segments.of(np.array([len(step.taken) for step in steps[:judged]])),
            *(torch.from_numpy(np.concatenate([getattr(step, name) for step in steps])) for name in cls._fields[3:]),
        )

    @property
    def own_rewards(self) -> Tensor:  # [vehicles]
        frames = self.frames
        rewards = frames.reward.new_zeros(len(frames.vehicles))
        return rewards.index_add(0, frames.pair_vehicle[self.taken], frames.reward[self.taken])

    @property
    def team_rewards(self) -> Tensor:
        """[frames] per vehicle of the fleet, which is the Triple-BERT authors' division by 1,000."""
        return self.frames.vehicle_sets.sum(self.own_rewards) / self.frames.fleet_size

    def to(self, device: torch.device, non_blocking: bool = False) -> "Batch":
        return Batch(*(part.to(device, non_blocking=non_blocking) for part in self))  # type: ignore[arg-type, attr-defined]


def join_matchings(matchings: Sequence[Ints], steps: Sequence[Step]) -> Tensor:
    return join_indices(matchings, [len(step.frame.reward) for step in steps])


class Explorer(Policy[PoolingObservation, Assignment]):
    """Plays one episode with noise and keeps its steps, each with its matches and `spare_pairs` others (None: all)."""

    task = "pooling"
    price_share: float | None = None  # of an order's dual price, which its vehicle pays

    def __init__(self, policy: ScoringPolicy, noise: Noise, spare_pairs: int | None) -> None:
        self.policy, self.noise, self.spare_pairs = policy, noise, spare_pairs
        self.steps: list[Step] = []

    def act(self, observation: PoolingObservation, rng: np.random.Generator) -> Assignment:
        pairs = self.policy.view.candidates(observation)
        frame = self.policy.view.frame(observation, pairs)
        merit = self.policy.merit(frame)
        best, taken = (self.policy.match(frame, x) for x in (merit, self.policy.perturb(frame, merit, self.noise, rng)))
        price = np.zeros(len(frame.orders), dtype=np.float32)
        if self.price_share is not None:
            price = self.price_share * order_prices(frame.pair_vehicle, frame.pair_order, merit, best, frame.shape)
        unknown = (np.full(size, np.nan, dtype=np.float32) for size in (len(frame.vehicles), 1))
        step = Step(frame, taken, best, price, *unknown)
        self.steps.append(step if self.spare_pairs is None else self._trim(step, merit, rng))
        return Assignment(pairs.vehicle[taken], pairs.order[taken])

    def _trim(self, step: Step, merit: Floats, rng: np.random.Generator) -> Step:
        """Keep the pairs of both matchings, some spare ones and, where orders have prices, the closest rivals."""
        frame, kept = step.frame, np.union1d(step.taken, step.best)
        if self.spare_pairs:
            kept = np.union1d(kept, rng.choice(len(merit), min(self.spare_pairs, len(merit)), replace=False))
        if self.price_share is not None:
            surplus, held = merit - step.price[frame.pair_order], np.full(len(frame.vehicles), np.inf)
            held[frame.pair_vehicle[step.taken]] = surplus[step.taken]
            shortfall = held[frame.pair_vehicle] - surplus
            near = np.flatnonzero(np.isfinite(shortfall))
            kept = np.union1d(kept, near[np.argsort(shortfall[near])[: (1 + RIVALS_PER_MATCH) * len(step.taken)]])
        taken, best = np.searchsorted(kept, step.taken), np.searchsorted(kept, step.best)
        return step._replace(frame=frame.keep_pairs(kept), taken=taken, best=best)
