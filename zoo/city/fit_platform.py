"""Fit a platform's pick-ups, its riders' patience and their cancellations to its own log."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize, minimize_scalar

from zoo.arrays import Bools, Floats, Ints
from zoo.city.city import City
from zoo.city.grid import OUTSIDE
from zoo.city.logged_requests import Requests, approaches, is_platform_log, logged_requests, road_min
from zoo.city.platform import LEAST_PICKUP_MIN, LIMITS, USUAL, Platform

FEWEST = 30  # of the requests that any figure rests on
ENOUGH_APPROACHES = 200
MOST_SAMPLED = 5000
NEARLY_ALL = 0.995  # beyond this share of the waits lie the slips of clocks and apps
SLOWEST_PACE, QUICKEST_PACE = 5.0, 0.25
RECENT_MIN, FEWEST_RECENT = 10.0, 3  # the drop-offs from which an unnamed vehicle may have come
# Waits that end this near the longest were ended by the service.
TIMED_OUT = 0.97
USUAL_FLAT_KM, OTHER_FLAT_KM = USUAL["cancel_flat_km"], (1.0, 3.0, 5.0, 8.0)
TELLING = 2.0  # the gain in log-likelihood that earns a curve one more parameter


def fit_platform(city: City, trips: pd.DataFrame) -> Platform | None:
    """None unless the trips have a platform's columns, and enough of them to show something."""
    if not is_platform_log(trips):
        return None
    log = logged_requests(city, trips)
    figures = _pickups(city, log) | _patience(log) | _cancellations(city, log)
    if np.count_nonzero(~log.is_served) >= FEWEST:
        figures["served"] = log.is_served.mean()
    if np.count_nonzero(log.is_lost) < FEWEST:  # a limit that turned nobody away may lie farther out
        figures |= {name: max(figures[name], USUAL[name]) for name in LIMITS if name in figures}
    return Platform(**{name: float(f"{value:.3g}") for name, value in figures.items()}) if figures else None


def _pickups(city: City, log: Requests) -> dict[str, float]:
    """From setting off to the pick-up takes (pace * road time + fixed + kerb) * a log-normal factor."""
    total_min = log.picked_up - log.set_off
    is_timed = (total_min >= 0) & (log.origin != OUTSIDE)
    if np.count_nonzero(is_timed & (log.picked_up > log.requested)) < FEWEST:
        return {}
    total_min = np.where(is_timed, total_min.clip(max=2 * np.quantile(total_min[is_timed], NEARLY_ALL)), np.nan)
    at_kerb_min = np.minimum(log.picked_up - log.arrived, total_min)
    kerb_min = np.nanmean(at_kerb_min) if np.count_nonzero(np.isfinite(at_kerb_min)) >= FEWEST else 0.0

    rides, start = approaches(city, log, ENOUGH_APPROACHES)
    rides, start = rides[is_timed[rides]], start[is_timed[rides]]
    if has_approaches := len(rides) >= FEWEST:
        drive_min = road_min(city, start, log.origin[rides], log.set_off[rides])
        pace = _pace(drive_min, total_min[rides] - kerb_min)
    else:
        rides = _sampled(is_timed)
        drive_min, pace = _from_recent_dropoffs(city, log, rides), 1.0
    drive_min = np.maximum(pace * drive_min, LEAST_PICKUP_MIN)
    fixed_min = max(total_min[rides].mean() - kerb_min - drive_min.mean(), 0)
    expected_min = drive_min + fixed_min + kerb_min
    # A guessed drive says nothing of its own request's, so only its variance can be taken off.
    unexplained = (
        np.var(total_min[rides] - expected_min) if has_approaches else total_min[rides].var() - drive_min.var()
    )
    noise = np.sqrt(np.log1p(max(unexplained, 0) / np.mean(expected_min**2)))
    # The limit is on the expected time from the assignment, which may include the rest of a ride.
    promised_min = expected_min + (log.set_off - log.assigned)[rides].clip(max=1)
    figures = {"fixed_pickup_min": fixed_min, "kerb_min": kerb_min, "pickup_noise": min(noise, 1)}
    return figures | {"pickup_pace": pace, "max_pickup_min": max(np.quantile(promised_min, NEARLY_ALL), 1)}


def _pace(drive_min: Floats, taken_min: Floats) -> float:
    """By least squares, with a fixed time that is not negative."""

    def squares(pace: float) -> float:
        left_min = taken_min - np.maximum(pace * drive_min, LEAST_PICKUP_MIN)
        return float(np.sum((left_min - max(left_min.mean(), 0)) ** 2))

    return (
        minimize_scalar(squares, bounds=(QUICKEST_PACE, SLOWEST_PACE), method="bounded").x if drive_min.any() else 1.0
    )


def _from_recent_dropoffs(city: City, log: Requests, rides: Ints) -> Floats:
    """[rides] the road time from the nearest of the places at which a vehicle had lately come free."""
    ended = np.where(np.isnan(log.dropped_off), log.picked_up, log.dropped_off)
    done = np.flatnonzero(np.isfinite(ended) & (log.destination != OUTSIDE))
    done = done[ended[done].argsort()]
    stop = ended[done].searchsorted(log.assigned[rides]).clip(FEWEST_RECENT)
    first = np.minimum(ended[done].searchsorted(log.assigned[rides] - RECENT_MIN), stop - FEWEST_RECENT)
    recent = (log.destination[done[slice(*ends)]] for ends in zip(first, stop, strict=True))
    nearest = [own[city.travel.drive_min[own, to].argmin()] for own, to in zip(recent, log.origin[rides], strict=True)]
    return road_min(city, np.array(nearest), log.origin[rides], log.assigned[rides])


def _patience(log: Requests) -> dict[str, float]:
    """Riders give up after a Weibull time. One who got a driver, or was timed out, would have waited longer."""
    answered_min, lost_min = (own[np.isfinite(own)] for own in _waits_for_a_driver(log))
    ends = [float(np.quantile(own, NEARLY_ALL)) for own in (answered_min, lost_min) if len(own) >= FEWEST]
    if len(lost_min) < FEWEST:
        return {"max_wait_min": max(*ends, 1.0 if log.knows_assignments else USUAL["max_wait_min"])} if ends else {}
    figures = {"max_wait_min": max(*ends, 1.0)}
    left_min = lost_min[lost_min < TIMED_OUT * max(ends)].clip(0.01)
    if len(left_min) < FEWEST:
        return figures
    waited_min = np.concatenate([answered_min, lost_min]).clip(0.01, max(ends))

    def scale_at(shape: float) -> float:
        return float((np.sum(waited_min**shape) / len(left_min)) ** (1 / shape))

    def unlikelihood(shape: float) -> float:
        return -(np.log(shape) - shape * np.log(scale_at(shape)) + (shape - 1) * np.log(left_min).mean())

    shape = minimize_scalar(unlikelihood, bounds=(0.2, 20), method="bounded").x
    return figures | {"patience_min": min(scale_at(shape) * np.log(2) ** (1 / shape), 1440), "patience_shape": shape}


def _waits_for_a_driver(log: Requests) -> tuple[Floats, Floats]:
    """Of the requests that got one, and of the lost."""
    answered = log.assigned if log.knows_assignments else log.set_off
    return (answered - log.requested)[~log.is_lost], (log.gave_up - log.requested)[log.is_lost].clip(0)


def _cancellations(city: City, log: Requests) -> dict[str, float]:
    """The street's curve, by maximum likelihood. It is flat unless cancelled requests name their vehicles."""
    if np.count_nonzero(log.is_cancelled) < FEWEST:
        return {}
    share = log.is_cancelled[~log.is_lost].mean()
    offers, start = approaches(city, log, ENOUGH_APPROACHES)
    km, cancels = city.travel.km[start, log.origin[offers]].astype(np.float64), log.is_cancelled[offers]
    if min(np.count_nonzero(cancels), np.count_nonzero(~cancels)) < FEWEST:
        return {"cancel_base": share, "cancel_per_km": 0}

    def fitted(flat_km: float, steepest: float = 10) -> tuple[float, float, float, float]:
        def unlikelihood(curve: Floats) -> float:
            risk = np.exp(curve[0] + curve[1] * np.minimum(km, flat_km)).clip(1e-9, 1 - 1e-6)
            return -float(np.where(cancels, np.log(risk), np.log1p(-risk)).mean())

        best = minimize(
            unlikelihood, [np.log(cancels.mean()), 0], method="SLSQP", bounds=[(-12, 0), (0, steepest)], tol=1e-10
        )
        parameters = (steepest > 0) + (flat_km != USUAL_FLAT_KM)
        return best.fun * len(km) + TELLING * parameters, np.exp(best.x[0]), best.x[1], flat_km

    _, base, per_km, flat_km = min([fitted(USUAL_FLAT_KM, 0), *map(fitted, (USUAL_FLAT_KM, *OTHER_FLAT_KM))])
    # The cancelled requests that name no vehicle happened too.
    base *= share / (log.is_cancelled[log.vehicle >= 0].mean() if per_km else cancels.mean())
    return {"cancel_base": min(base, 1), "cancel_per_km": per_km, "cancel_flat_km": flat_km}


def _sampled(is_wanted: Bools) -> Ints:
    wanted = np.flatnonzero(is_wanted)
    return wanted[:: 1 + len(wanted) // MOST_SAMPLED]
