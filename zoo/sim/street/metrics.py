"""What is measured of a finished day on the street."""

import numpy as np

from zoo.arrays import Bools, Floats, mean_or_nan, p95_or_nan
from zoo.city.travel import Travel
from zoo.sim.fleet.engine import Engine
from zoo.sim.fleet.routes import DROPOFF
from zoo.sim.street.sharing import overlaps

# A shorter shift says little about what a driver earns in an hour.
SHORTEST_SHIFT_MIN = 60


def street_metrics(
    engine: Engine, cancelled: Bools, start_min: Floats, end_min: Floats, km_cost: float
) -> dict[str, float]:
    """`cancelled` is [orders]. `start_min` and `end_min` are the [vehicles] shifts, within the episode."""
    orders, times, served = engine.orders, engine.bookings, engine.vehicle >= 0
    shift_min, off_min = np.maximum(end_min - start_min, 0), end_min.astype(np.float64)
    np.maximum.at(off_min, engine.vehicle[served], times.dropoff[served])  # a last ride may outlast its shift
    km, loaded_km = engine.routes.km.sum(axis=1), engine.routes.km[:, DROPOFF].sum()
    wait_min = times.pickup - orders.minute  # NaN where unserved
    fares = np.bincount(engine.vehicle[served], orders.price[served], len(km))
    hourly = (60 * (fares - km_cost * km) / (off_min - start_min).clip(1))[shift_min >= SHORTEST_SHIFT_MIN]
    return {
        "profit": float(fares.sum() - km_cost * km.sum()),
        "income": float(fares.sum()),
        "service_rate": mean_or_nan(served),
        "cancel_rate": mean_or_nan(cancelled),
        "wait_min": mean_or_nan(wait_min[served]),
        "wait_p95_min": p95_or_nan(wait_min[served]),
        "within_5_min": mean_or_nan(wait_min <= 5),
        "within_10_min": mean_or_nan(wait_min <= 10),
        "pickup_min": mean_or_nan((times.pickup - times.assigned)[served]),
        "km": float(km.sum()),
        "empty_share": float(1 - loaded_km / km.sum()) if km.any() else np.nan,
        "occupancy": _occupancy(engine, times.pickup[served], start_min, end_min),
        "shift_hours": float(shift_min.sum() / 60),
        "hourly_earnings": mean_or_nan(hourly),
        "hourly_earnings_sd": float(hourly.std()) if len(hourly) else np.nan,
    }


def sharing_metrics(engine: Engine, travel: Travel, start_min: Floats, end_min: Floats) -> dict[str, float]:
    """What several seats add. In `occupancy`, a minute with several riders counts once."""
    orders, times, served = engine.orders, engine.bookings, engine.vehicle >= 0
    joined_min, is_shared = (own[served] for own in overlaps(engine.vehicle, times.pickup, times.dropoff))
    aboard_min, hour = (times.dropoff - times.pickup)[served], (times.pickup[served] // 60 % 24).astype(np.int64)
    direct_min = travel.minutes(orders.origin[served], orders.destination[served], hour)
    return {
        "occupancy": _occupancy(engine, times.pickup[served] + joined_min, start_min, end_min),
        "shared_rate": mean_or_nan(is_shared),
        "detour_min": mean_or_nan(is_shared * np.maximum(aboard_min - direct_min, 0)),
    }


def _occupancy(engine: Engine, counted_from_min: Floats, start_min: Floats, end_min: Floats) -> float:
    """Each of the [served orders] counts until its drop-off or the end of its vehicle's shift, whichever is first."""
    served = engine.vehicle >= 0
    counted_until_min = np.minimum(engine.bookings.dropoff[served], end_min[engine.vehicle[served]])
    shift_min = np.maximum(end_min - start_min, 0).sum()
    return float(np.maximum(counted_until_min - counted_from_min, 0).sum() / (shift_min or np.nan))
