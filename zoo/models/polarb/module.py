"""TD(0) on the tilings. A waiting vehicle is a tuple that earns nothing, so it decays its cell's value."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from zoo.city import City
from zoo.datamodules.tuples import TupleBatch
from zoo.errors import ZooError
from zoo.learners.method import Method
from zoo.models.polarb.policy import PolarBPolicy, Tilings
from zoo.rules.hailing import spread_price
from zoo.sim.hailing.log import WAIT
from zoo.sim.hailing.scenario import HailingScenario


class PolarB(Method):
    """`step` is the share of its TD error by which one tuple moves each of its tiles."""

    policy: PolarBPolicy
    network: Tilings

    def __init__(self, city: City, scenario: HailingScenario, step: float, **settings: Any) -> None:
        if not 0 < step <= 1:
            raise ZooError("model.step must lie in (0, 1].")
        super().__init__(PolarBPolicy(city, scenario, **settings), ["episode_income", "td_loss", "value"], None)
        self.step = step

    def explorer(self) -> PolarBPolicy:
        return self.policy

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.network.parameters(), lr=1.0)

    def training_step(self, batch: TupleBatch, index: int) -> Tensor:
        states, serves, gamma = batch.states, batch.order != WAIT, self.policy.gamma
        order, cell = batch.order[serves], batch.state % states.idle.shape[1]
        destination, periods, reward = cell.copy(), np.ones(len(cell)), np.zeros(len(cell))
        destination[serves], periods[serves] = states.destination[order], states.periods[order]
        reward[serves] = spread_price(states.price[order], periods[serves], gamma)
        start, end = torch.from_numpy(np.stack([cell, destination], dtype=np.int64)).to(self.device)
        earned, discount = torch.from_numpy(np.stack([reward, gamma**periods], dtype=np.float32)).to(self.device)

        values = self.network().detach()
        error = earned + discount * values[end] - values[start]
        self.record(td_loss=error.square().mean(), value=values[start].mean())
        return tile_loss(self.network.table, self.network.tiles[start], error, self.step)


def tile_loss(table: Tensor, tiles: Tensor, error: Tensor, step: float) -> Tensor:
    """Its descent at rate 1 moves a tile with n visits by `1 - (1 - step)^n` of their mean error, as n updates would.

    `tiles` is [tuples, tilings] and `error` [tuples].
    """
    visits = torch.bincount(tiles.flatten(), minlength=len(table))[tiles]
    return -(error[:, None] * (1 - (1 - step) ** visits) / visits * table[tiles]).sum()
