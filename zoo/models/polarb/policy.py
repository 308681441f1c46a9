"""A value for each place, whatever the time, and orders scored as TVal scores them."""

import numpy as np
import torch
from torch import Tensor, nn

from zoo.arrays import Floats
from zoo.city import City
from zoo.city.grid import Grid
from zoo.errors import ZooError
from zoo.learners.policy import LearnedPolicy
from zoo.rules.hailing import advantage, tiles_of
from zoo.sim.hailing.observation import HailingObservation
from zoo.sim.hailing.policy import HailingPolicy
from zoo.sim.hailing.scenario import HailingScenario


class Tilings(nn.Module):
    """V(cell) is the mean of its own hexagon's entry and those of the squares that hold its centre."""

    tiles: Tensor  # [cells, 1 + squares] positions in `table`

    def __init__(self, cells: Grid, squares: int, square_km: float) -> None:
        super().__init__()
        tiles = tiles_of(cells, squares, square_km)
        self.register_buffer("tiles", torch.from_numpy(tiles))
        self.table = nn.Parameter(torch.zeros(int(tiles.max()) + 1))

    def forward(self) -> Tensor:  # [cells]
        return self.table[self.tiles].mean(dim=1)


class PolarBPolicy(HailingPolicy, LearnedPolicy):
    kind = "polarb"
    network: Tilings

    def __init__(self, city: City, scenario: HailingScenario, squares: int, square_km: float, gamma: float) -> None:
        if not (0 <= gamma < 1 and squares >= 0 and square_km > 0):
            raise ZooError("model.gamma must lie in [0, 1), model.square_km above 0 and model.squares not below 0.")
        self.city, self.scenario, self.gamma = city, scenario, gamma
        self.settings = {"squares": squares, "square_km": square_km, "gamma": gamma}
        self.network = Tilings(scenario.cells(city)[0], squares, square_km)

    @torch.inference_mode()
    def score(self, observation: HailingObservation, rng: np.random.Generator) -> Floats:
        values = self.network().cpu().numpy()
        return advantage(observation, values[observation.origin], values[observation.destination], self.gamma)
