"""A day of hailing as a Gymnasium environment."""

import numpy as np
from gymnasium import spaces

from zoo.arrays import Floats, Ints
from zoo.city import Day
from zoo.interop.env import DispatchEnv, Tables, most_within, real_numbers
from zoo.sim.hailing.observation import LOOKAHEAD
from zoo.sim.hailing.policy import top_n

ORDER_COLUMNS = ("origin", "destination", "minutes", "periods", "price", "waited_min")


class HailingEnv(DispatchEnv):
    """The action is [max_orders] scores; each cell's idle vehicles take its best orders."""

    task = "hailing"
    ends_for_good = True

    @property
    def _scores_shape(self) -> tuple[int, ...]:
        return (self.max_orders,)

    def _spaces(self) -> dict[str, spaces.Space]:
        cells = len(self.scenario.cells(self.city)[0])
        return {
            "period": spaces.Discrete(self.scenario.length + 1),
            "idle": real_numbers(cells),
            "arriving": real_numbers(LOOKAHEAD, cells),
            "orders": real_numbers(self.max_orders, len(ORDER_COLUMNS)),
            "order_mask": spaces.MultiBinary(self.max_orders),
        }

    def _most_waiting(self, day: Day) -> int:
        return most_within(day, self.scenario.period_min * self.scenario.patience)

    def _tables(self) -> tuple[Tables, Floats]:
        seen = self.present
        orders = np.column_stack([getattr(seen, name) for name in ORDER_COLUMNS])
        counts = {"idle": seen.idle.astype(np.float32), "arriving": seen.arriving.astype(np.float32)}
        is_over = seen.period == self.scenario.length
        return {"period": np.int64(seen.period), **counts}, orders[:0] if is_over else orders  # type: ignore[dict-item]

    def _assignment(self, scores: Floats) -> Ints:
        origin = self.present.origin[: self.max_orders]
        best = top_n(scores[: len(origin)].astype(np.float64), origin, self.present.idle)
        return best[scores[best] > 0]
