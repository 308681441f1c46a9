"""A step cut down to some of its vehicles and orders, so that a batch of the same cost spans many more steps."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zoo.arrays import Bools, Ints
from zoo.features.pooling import Frame


@dataclass(frozen=True)
class Sampling:
    """What replay keeps of a step."""

    size: int | None  # so many each of its matches, of its other vehicles and of the orders left; None: all
    rivals: bool = False  # also as many of the pairs among those that were not matched
    whole_zones: bool = False  # twice as many vehicles, a zone at a time; their rivals are then all their pairs


class Sample(NamedTuple):
    frame: Frame
    taken: Ints  # [matches] positions among its pairs
    vehicles: Ints  # [vehicles] positions in the whole step
    orders: Ints  # [orders] likewise


def sample(frame: Frame, taken: Ints, sampling: Sampling, rng: np.random.Generator) -> Sample:
    """`fleet_size` shrinks as the matches do, so that their sum for each vehicle of the fleet stays about the same."""

    def some(is_eligible: Bools) -> Ints:
        return rng.permutation(np.flatnonzero(is_eligible))[: sampling.size]

    is_matched, is_served, is_taken = (np.zeros(size, np.bool_) for size in (*frame.shape, len(frame.reward)))
    is_matched[frame.pair_vehicle[taken]] = is_served[frame.pair_order[taken]] = is_taken[taken] = True
    has_vehicle, has_order = np.zeros_like(is_matched), np.zeros_like(is_served)
    if sampling.whole_zones and sampling.size:
        turn = rng.permutation(len(frame.zones)).take(frame.vehicle_zones[:, 0])
        has_vehicle[turn.argsort(kind="stable")[: 2 * sampling.size]] = True
    else:
        has_vehicle[some(is_matched)] = has_vehicle[some(~is_matched)] = True
    has_pair = has_vehicle.take(frame.pair_vehicle) & (is_taken | sampling.rivals)
    has_order[frame.pair_order[has_pair & (is_taken | sampling.whole_zones)]] = has_order[some(~is_served)] = True
    has_pair &= has_order.take(frame.pair_order)
    if sampling.rivals and not sampling.whole_zones:
        rivals = some(has_pair & ~is_taken)
        has_pair &= is_taken
        has_pair[rivals] = True

    vehicles, orders, pairs = map(np.flatnonzero, (has_vehicle, has_order, has_pair))
    kept_matches = np.flatnonzero(is_taken.take(pairs))
    frame = frame.keep_pairs(pairs)
    of_vehicles = ("fleet_row", "vehicles", "riders", "rider_count", "vehicle_zones", "neighbours")
    frame = frame._replace(
        **{name: getattr(frame, name).take(vehicles, axis=0) for name in of_vehicles},
        orders=frame.orders.take(orders, axis=0),
        order_zones=frame.order_zones.take(orders, axis=0),
        pair_vehicle=vehicles.searchsorted(frame.pair_vehicle),
        pair_order=orders.searchsorted(frame.pair_order),
        fleet_size=frame.fleet_size * (max(len(kept_matches), 1) / max(len(taken), 1)),
    )
    if len(frame.fleet):
        listed, neighbours = np.unique(frame.neighbours, return_inverse=True)
        frame = frame._replace(fleet=frame.fleet[listed], neighbours=neighbours.reshape(frame.neighbours.shape))
    return Sample(frame, kept_matches, vehicles, orders)
