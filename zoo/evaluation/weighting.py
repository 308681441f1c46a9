"""From episodes' metrics to those of all their orders together: a busy day counts for more than a quiet one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.evaluation.intervals import defined_mean
from zoo.sim.protocol import Outcome

PERCENTILES = ("wait_p95_min", "pickup_p95_min", "detour_p95_min")
# What each share or mean is taken over. Any other metric is a total or a timing, for which episodes count alike.
TAKEN_OVER = {
    **dict.fromkeys(("service_rate", "response_rate", "cancel_rate", "within_5_min", "within_10_min"), "orders"),
    **dict.fromkeys(("wait_min", "pickup_min", "confirmation_min", "delivery_min", "detour_min"), "served"),
    **dict.fromkeys(("shared_rate", *PERCENTILES), "served"),
    **dict.fromkeys(("hourly_earnings", "hourly_earnings_sd"), "shifts"),
    "empty_share": "km",
    "occupancy": "shift_hours",
}
PERCENTILE = 0.95
BINS_PER_MINUTE = 1000  # of the durations that are kept for it


class Measured(NamedTuple):
    """One day under one seed, which may hold several episodes."""

    metrics: dict[str, float]  # the episodes' plain means
    ratios: dict[str, tuple[float, float]]  # each share or mean as a part and a whole, which add up over days
    durations: dict[str, tuple[Ints, Ints]]  # behind each percentile: distinct bins, and their counts


def measure(outcomes: Sequence[Outcome], city: City) -> Measured:
    """The benchmarks' days have no ratios: as in their papers, all episodes count alike there."""
    day, metrics = outcomes[0].orders, mean_metrics(outcomes)
    if city.is_bundled and (day.is_simulated or day.is_benchmark):
        return Measured(metrics, {}, {})
    ratios = {name: _ratio(outcomes, name) for name in metrics if name in TAKEN_OVER}
    return Measured(metrics, ratios, {name: _binned(outcomes, name, city) for name in PERCENTILES if name in metrics})


def mean_metrics(outcomes: Sequence[Outcome]) -> dict[str, float]:
    rows = [outcome.metrics | outcome.timings for outcome in outcomes]
    return {name: float(defined_mean(np.array([row[name] for row in rows], float), 0)) for name in rows[0]}


def overall_metrics(rows: Sequence[Measured]) -> dict[str, float]:
    tables = plain_samples(rows, 1) | weighted_samples(rows, 1)
    return {name: float(defined_mean(values[0], 0)) for name, values in tables.items()}


def plain_samples(rows: Sequence[Measured], days: int) -> dict[str, Floats]:
    """[days, seeds] for each metric. `rows` lie by day and then by seed."""
    return {name: np.array([row.metrics[name] for row in rows]).reshape(days, -1) for name in rows[0].metrics}


def weighted_samples(rows: Sequence[Measured], days: int) -> dict[str, Floats]:
    """[days, seeds] for each share or mean: values whose plain mean is that of all the rows' orders together."""
    ratios = {name: np.array([row.ratios[name] for row in rows]) for name in rows[0].ratios}
    samples = {name: linearised(*both.T.reshape(2, days, -1)) for name, both in ratios.items()}
    for name in rows[0].durations:  # the episodes' own percentiles give the interval only its width
        bins, counts = (np.concatenate(own) for own in zip(*(row.durations[name] for row in rows), strict=True))
        if len(bins):
            samples[name] += _percentile(bins, counts) / BINS_PER_MINUTE - np.nanmean(samples[name])
    return samples


def linearised(part: Floats, whole: Floats) -> Floats:
    """[days, seeds] the ratio of the sums, plus each entry's departure from it times its relative weight.

    Their spread gives the usual interval of a ratio estimator, and they can be paired like totals. A day with nothing
    to measure is NaN.
    """
    counts = whole.sum(axis=1) > 0
    if not counts.any():
        return np.full(part.shape, np.nan)
    ratio = part.sum() / whole.sum()
    return np.where(counts[:, None], ratio + (part - ratio * whole) / whole[counts].mean(), np.nan)


def _ratio(outcomes: Sequence[Outcome], name: str) -> tuple[float, float]:
    values = np.array([outcome.metrics[name] for outcome in outcomes])
    wholes = np.array([_whole(outcome, TAKEN_OVER[name]) for outcome in outcomes]) * np.isfinite(values)
    return float(np.nan_to_num(values) @ wholes), float(wholes.sum())


def _binned(outcomes: Sequence[Outcome], name: str, city: City) -> tuple[Ints, Ints]:
    minutes = np.concatenate([_minutes(outcome, name, city) for outcome in outcomes])
    return np.unique(np.rint(BINS_PER_MINUTE * minutes[np.isfinite(minutes)]).astype(np.int32), return_counts=True)


def _minutes(outcome: Outcome, name: str, city: City) -> Floats:  # [orders] NaN where unserved
    orders = outcome.orders
    if name != "detour_p95_min":
        return outcome.pickup_min - (orders.minute if name == "wait_p95_min" else outcome.assigned_min)
    assert outcome.journal is not None
    hour = int(outcome.journal.shift_start_min[0]) // 60  # a window keeps its first hour's travel times
    direct_min = city.travel.minutes(orders.origin, orders.destination, hour)
    return np.maximum(outcome.dropoff_min - outcome.pickup_min - direct_min, 0)


def _percentile(values: Ints, counts: Ints) -> float:
    """As `np.quantile` gives it for the values, each repeated by its count."""
    ascending = np.argsort(values)
    rank, part = divmod(PERCENTILE * (counts.sum() - 1), 1)
    below, above = values[ascending[counts[ascending].cumsum().searchsorted([rank, rank + (part > 0)], "right")]]
    return float(below + part * (above - below))


def _whole(outcome: Outcome, kind: str) -> float:
    if kind == "orders":
        return len(outcome.orders)
    if kind == "served":
        return int(np.count_nonzero(np.isfinite(outcome.assigned_min)))
    if kind == "shifts":
        from zoo.sim.street.metrics import SHORTEST_SHIFT_MIN  # brings numba, which hailing does without

        assert outcome.journal is not None
        shift_min = outcome.journal.shift_end_min - outcome.journal.shift_start_min
        return int(np.count_nonzero(shift_min >= SHORTEST_SHIFT_MIN))
    return outcome.metrics[kind]
