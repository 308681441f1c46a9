"""A step cut down to some of its vehicles and orders, so that a batch of the same cost spans many more steps."""

import numpy as np

from zoo.arrays import Bools, Ints
from zoo.learners.pooling.experience import Step


def sampled(step: Step, count: int, rng: np.random.Generator) -> Step:
    """Up to `count` each of the matches, the other vehicles and the orders left waiting, among those with a target.

    `fleet_size` shrinks as the matches do, so that their sum for each vehicle of the fleet stays about the same.
    """
    frame = step.frame

    def some(is_eligible: Bools) -> Ints:
        return rng.permutation(np.flatnonzero(is_eligible))[:count]

    has_target = ~np.isnan(step.returns)
    matches, is_waiting = step.taken[some(has_target[frame.pair_vehicle[step.taken]])], has_target.copy()
    is_waiting[frame.pair_vehicle[step.taken]] = False
    has_vehicle, has_order = (np.zeros(size, np.bool_) for size in frame.shape)
    has_vehicle[frame.pair_vehicle[matches]] = has_vehicle[some(is_waiting)] = True
    has_order[frame.pair_order[matches]] = has_order[some(~np.isnan(step.order_returns))] = True
    has_pair = has_vehicle[frame.pair_vehicle] & has_order[frame.pair_order]

    of_vehicles = ("fleet_row", "vehicles", "riders", "rider_count", "vehicle_zones", "neighbours")
    frame = frame.keep_pairs(np.flatnonzero(has_pair))
    frame = frame._replace(
        **{name: getattr(frame, name)[has_vehicle] for name in of_vehicles},
        orders=frame.orders[has_order],
        order_zones=frame.order_zones[has_order],
        pair_vehicle=_new_rows(has_vehicle)[frame.pair_vehicle],
        pair_order=_new_rows(has_order)[frame.pair_order],
        fleet_size=frame.fleet_size * (max(len(matches), 1) / max(len(step.taken), 1)),
    )
    taken, best = (_new_rows(has_pair)[pairs[has_pair[pairs]]].astype(np.int64) for pairs in (step.taken, step.best))
    targets = step.returns[has_vehicle], step.team_return, step.order_returns[has_order]
    return Step(frame, taken, best, step.price[has_order], *targets, minute=step.minute)


def _new_rows(is_kept: Bools) -> Ints:
    return np.cumsum(is_kept, dtype=np.int32) - 1
