"""Chance and harder conditions, of which no policy is told. A draw depends on the seed, day and order alone."""

from dataclasses import dataclass, replace

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import Day
from zoo.sim.street.rules import StreetRules

# A further order is like one of the day's, and is requested within this long of it.
COPY_SPREAD_MIN = 10.0


@dataclass(frozen=True, eq=False)
class Luck:
    """What will befall each order, whichever policy plays."""

    cancellation: Floats  # [orders] uniform: the rider cancels if this is below the risk
    rejections: Ints  # [orders] offers that drivers turn down before one accepts
    pickup_pace: Floats  # [orders] multiplies the drive to the pick-up
    ride_pace: Floats  # [orders] and the ride
    patience_min: Floats | None = None  # [orders] how long each is on offer, where that is not `max_wait_min` for all


def draw_luck(rules: StreetRules, orders: int, rng: np.random.Generator) -> Luck:
    """Each kind has its own stream, so that one condition does not change the draws of another."""
    for_cancelling, for_rejecting, for_noise, for_patience = rng.spawn(4)
    paces = np.broadcast_to(rules.slowdown, (2, orders))
    if rules.noise or rules.pickup_noise:  # with a mean of 1, so that noise alone slows nothing on average
        sigma = np.array([[np.hypot(rules.noise, rules.pickup_noise)], [rules.noise]])
        paces = paces * for_noise.lognormal(-(sigma**2) / 2, sigma, (2, orders))
    rejections = for_rejecting.geometric(1 - rules.rejection, orders * bool(rules.rejection)) - 1
    cancellation = for_cancelling.random(orders * rules.cancellation)
    return Luck(cancellation, rejections, paces[0], paces[1], _draw_patience(rules, orders, for_patience))


def _draw_patience(rules: StreetRules, orders: int, rng: np.random.Generator) -> Floats | None:
    if rules.patience_min is None and not rules.unanswered:
        return None
    patience_min = (rules.patience_min or np.inf) * (rng.exponential(size=orders) / np.log(2)) ** (
        1 / rules.patience_shape
    )
    return np.where(rng.random(orders) < rules.unanswered, 0, patience_min)


def with_more_orders(day: Day, share: float, rng: np.random.Generator) -> Day:
    """Copies of this share of its orders join the day, with ids of their own."""
    if not share or not len(day):
        return day
    copied = np.resize(rng.permutation(len(day)), round(share * len(day)))
    shifted = day.minute[copied] + rng.uniform(-COPY_SPREAD_MIN, COPY_SPREAD_MIN, len(copied))
    minute = np.append(day.minute, shifted.clip(day.minute[0], day.minute[-1]))
    if day.order_id.dtype.kind in "iuf":
        # Downwards, as the next day's own ids go on upwards. Unsigned ones wrap round to the largest.
        new_ids = (min(int(day.order_id.min()), 0) - 1 - np.arange(len(copied))).astype(day.order_id.dtype)
    else:
        new_ids = np.array([f"{name}#copy{number}" for number, name in enumerate(day.order_id[copied])], dtype=object)
    by_time = minute.argsort(kind="stable")
    fuller = day.select(np.append(np.arange(len(day)), copied)[by_time])
    ids = np.append(day.order_id, new_ids)[by_time]
    return replace(fuller, minute=minute[by_time], order_id=ids, is_copy=by_time >= len(day))
