"""What training and the hub expect of every learned method."""

from collections.abc import Iterable, Mapping
from typing import Any

import torch
from lightning.pytorch import LightningModule
from torch import Tensor, nn
from torch.optim import Optimizer
from torchmetrics import MeanMetric

from zoo.learners.policy import LearnedPolicy


class Method(LightningModule):
    """A learning rule around a policy. Subclasses take `city`, `scenario` and then plain values.

    Training seeds torch anew for each epoch and rank, and saves only between epochs. A run therefore resumes exactly
    as long as all that outlives an epoch is in the `state_dict` of the module, its optimisers or its data module.
    """

    trains_on_one_thread = False

    def __init__(self, policy: LearnedPolicy, logged: list[str], max_gradient_norm: float | None) -> None:
        super().__init__()
        self.policy = policy
        self.network = policy.network
        self.max_gradient_norm = max_gradient_norm
        # Looking for NaN at each step would wait on the device; training looks once an epoch.
        self.means = nn.ModuleDict({name: MeanMetric(nan_strategy="disable") for name in logged})

    @property
    def source(self) -> Any:
        """The run's data module."""
        return self.trainer.datamodule  # type: ignore[attr-defined]

    @property
    def is_candidate(self) -> bool:
        """Whether today's weights may become the saved model. False during pre-training."""
        return True

    def prepare_epoch(self) -> None:
        """Is called before the data module draws or plays anything for the epoch."""

    def start_from(self, policy: LearnedPolicy) -> None:
        """Take over a saved model's weights, for `init=`. Methods with target networks refresh them too."""
        self.network.load_state_dict(policy.network.state_dict())

    def adam(self, parameters: Iterable[Any], learning_rate: float) -> Optimizer:
        precision = self.trainer.precision
        if precision == "16-mixed" or (precision == "bf16-mixed" and self.trainer.gradient_clip_val):
            # A fused step unscales fp16 gradients itself, after they would have been clipped. So Lightning refuses
            # to clip under it in either mixed precision.
            return torch.optim.Adam(parameters, learning_rate, foreach=True)
        return torch.optim.Adam(parameters, learning_rate, fused=True)

    def record(self, **values: Tensor) -> None:
        """Add to the means that are logged as `train/<name>` when the epoch ends."""
        for name, value in values.items():
            mean: Any = self.means[name]
            mean.update(value.detach().float())

    def recorded_means(self) -> dict[str, float]:
        """Over this epoch's steps on all ranks."""
        means: dict[str, Any] = dict(self.means.items())
        return {f"train/{name}": float(mean.compute()) for name, mean in means.items() if mean.update_called}

    def log_epoch(self, values: Mapping[str, float]) -> None:
        """Hand an epoch's values to Lightning's loggers and monitors. Their steps count epochs, from 1."""
        epoch = self.current_epoch + 1
        numbers = {name: float(value) for name, value in {**values, "epoch": epoch, "step": epoch}.items()}
        # Ranks already agree on all but the clock, and a maximum adds no rounding.
        self.log_dict(numbers, sync_dist=True, reduce_fx="max")

    def validation_step(self, *_: Any) -> None:
        """Has no batch to score: the run's `Validation` callback plays whole episodes when this loop ends."""

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        # Lightning calls this after unscaling, so the clip is right under fp16 too.
        # With a clip for each group, one Adam is the same as one for each.
        if self.max_gradient_norm is not None:
            for group in optimizer.param_groups:
                nn.utils.clip_grad_norm_(group["params"], self.max_gradient_norm, foreach=True)
