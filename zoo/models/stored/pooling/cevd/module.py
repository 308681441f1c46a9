"""The blended values learn as a sum."""

from typing import Any

from torch import Tensor

from zoo.city import City
from zoo.errors import ZooError
from zoo.learners.pooling.experience import Batch
from zoo.learners.pooling.learning import IndependentQ
from zoo.models.cevd.policy import CEVDPolicy
from zoo.sim.pooling import PoolingScenario


class CEVD(IndependentQ):
    """`summed_over` is `fleet` or `cluster`."""

    policy_class = CEVDPolicy
    spare_pairs = None  # a neighbour's expectation runs over all its options

    def __init__(self, city: City, scenario: PoolingScenario, summed_over: str, **settings: Any) -> None:
        if summed_over not in ("fleet", "cluster"):
            raise ZooError("model.summed_over is fleet or cluster.")
        super().__init__(city, scenario, **settings)
        self.summed_over = summed_over

    def training_step(self, batch: Batch, index: int) -> Tensor:
        frames = batch.frames
        q = self.network(frames).q(frames, batch.taken)
        group = frames.vehicle_zones[:, 0] if self.summed_over == "cluster" else frames.vehicle_sets.owner
        loss = summed_td_loss(q, batch.returns, group, frames.zones.shape[0] * frames.zones.shape[1])
        self.record(td_loss=loss, q=q.sum() / max(len(q), 1))
        return loss


def summed_td_loss(q: Tensor, target: Tensor, group: Tensor, groups: int) -> Tensor:
    """`sum_groups (sum target - sum Q)^2 / size`, per group, over the [vehicles] that have a target."""
    is_known = ~target.isnan()
    error, size = (q.new_zeros(groups).index_add(0, group, x * is_known) for x in (q - target.nan_to_num(), 1.0))
    return (error.square() / size.clamp(min=1)).sum() / (size > 0).sum().clamp(min=1)
