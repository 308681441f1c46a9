"""Means with 95% intervals, from a table of [days, seeds] values."""

from collections.abc import Collection
from typing import Any, TypedDict

import numpy as np

from zoo.arrays import Floats

# With fewer days than this, their spread says too little, and the interval covers seeds alone.
ENOUGH_DAYS = 5


class Estimate(TypedDict):
    mean: float | None
    low: float | None  # None with a single episode
    high: float | None


def covers_days(days: int, seeds: int) -> bool:
    return days >= ENOUGH_DAYS or seeds == 1


def coverage(days: int, seeds: int) -> str:
    if days == seeds == 1:
        return "A single episode gives no interval."
    if covers_days(days, seeds):
        return f"95% intervals cover the spread between {days} days."
    which = "this day" if days == 1 else f"these {days} days"
    return f"95% intervals cover {seeds} seeds on {which}, not the spread between days."


def defined_mean(values: Floats, axis: int) -> Floats:
    """The mean of what is not NaN, and NaN where nothing is."""
    counts = np.isfinite(values).sum(axis=axis)
    return np.nansum(values, axis=axis) / np.where(counts > 0, counts, np.nan)


def estimate(values: Floats) -> Estimate:
    """Student's t interval over days or over seeds, as `coverage` says."""
    from scipy.special import stdtrit

    samples = defined_mean(values, axis=1 if covers_days(*values.shape) else 0)
    samples = samples[np.isfinite(samples)]
    if len(samples) < 2:
        return {"mean": float(samples[0]) if len(samples) else None, "low": None, "high": None}
    mean, reach = samples.mean(), stdtrit(len(samples) - 1, 0.975) * samples.std(ddof=1) / np.sqrt(len(samples))
    return {"mean": float(mean), "low": float(mean - reach), "high": float(mean + reach)}


def relative_change(values: Floats, baseline: Floats) -> Floats:
    """Each paired difference, as a share of the baseline's mean."""
    return (values - baseline) / (abs(baseline.mean()) or np.nan)


def gain(values: Floats, baseline: Floats) -> Estimate:
    return estimate(relative_change(values, baseline))


def share_of_bound(values: Floats, bound: Floats) -> Floats:
    """Paired like a gain, so that a day's own size does not widen the interval."""
    return 1 + relative_change(values, bound)


def served_metric(measured: Collection[str]) -> str:
    """The name of the share of orders served, which NondBREM's paper calls the response rate."""
    return "response_rate" if "response_rate" in measured else "service_rate"


def orrir(response_rate: Floats, il_response_rate: Floats) -> Floats:
    """NondBREM's equation 14: the rise in the response rate over IL's."""
    return relative_change(response_rate, il_response_rate)


def difference(first: Floats, second: Floats) -> Estimate:
    """Welch's interval for the difference in the means of two independent samples.

    Neither sample lends its spread to the other, so there is no interval if either has a single value.
    """
    from scipy.special import stdtrit

    mean, sizes = float(first.mean() - second.mean()), np.array([len(first), len(second)])
    if sizes.min() < 2:
        return {"mean": mean, "low": None, "high": None}
    variances = np.array([first.var(ddof=1), second.var(ddof=1)]) / sizes  # of the two means
    if not variances.any():
        return {"mean": mean, "low": mean, "high": mean}
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    reach = float(stdtrit(freedom, 0.975) * np.sqrt(variances.sum()))
    return {"mean": mean, "low": mean - reach, "high": mean + reach}


def mean_and_reach(value: Estimate | None, style: str) -> tuple[str, str]:
    """As text, such as `+4.0%` and `± 0.3%`. Each is empty where it is not known."""
    if value is None or value["mean"] is None:
        return "", ""
    reach = "" if value["high"] is None else f"± {value['high'] - value['mean']:{style.lstrip('+')}}"
    return format(value["mean"], style), reach


def as_lists(values: Floats) -> list[Any]:
    """For JSON, which has no NaN."""
    return np.where(np.isnan(values), np.array(None), values).tolist()
