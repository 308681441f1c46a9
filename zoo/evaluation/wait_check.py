"""The simulated riders' waits and outcomes beside the logged ones, for the same requests."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from zoo.arrays import Bools, Floats, Ints
from zoo.sim.protocol import Outcome

BINS_PER_MIN, LONGEST_MIN = 20, 240
QUANTILES = np.arange(1, 100) / 100
# The fleets differ by much where the mean wait is off by this share and this long, or the share served by this.
WAIT_SHARE, WAIT_MIN, SERVED_SHARE = 0.2, 1.0, 0.05


class _Riders:
    """Sums, so that memory does not grow with the episodes."""

    def __init__(self) -> None:
        self.by_wait = np.zeros(LONGEST_MIN * BINS_PER_MIN + 1)
        self.by_hour = np.zeros((3, 24))  # the known waits: their number, sum and sum of squares
        self.outcomes = np.zeros(3)  # served, lost, cancelled

    def add(self, hour: Ints, wait_min: Floats, is_served: Bools, is_cancelled: Bools) -> None:
        hour, wait_min = hour[np.isfinite(wait_min)], wait_min[np.isfinite(wait_min)].astype(np.float64)
        bins = np.rint(wait_min.clip(0, LONGEST_MIN) * BINS_PER_MIN).astype(np.int64)
        self.by_wait += np.bincount(bins, minlength=len(self.by_wait))
        self.by_hour += [np.bincount(hour, wait_min**power, 24) for power in range(3)]
        self.outcomes += is_served.sum(), (~is_served & ~is_cancelled).sum(), is_cancelled.sum()

    def figures(self) -> dict[str, Any]:
        shares = (self.outcomes / self.outcomes.sum()).tolist()
        figures: dict[str, Any] = dict(zip(("service_rate", "lost_rate", "cancel_rate"), shares, strict=True))
        count, total, squares = self.by_hour.sum(axis=1).tolist()
        if not count:
            return figures
        percentiles = (self.by_wait.cumsum().searchsorted(QUANTILES * count) / BINS_PER_MIN).tolist()
        return figures | {
            "wait_min": total / count,
            "wait_sd_min": max(squares / count - (total / count) ** 2, 0) ** 0.5,
            "wait_p95_min": percentiles[94],
            "wait_percentiles_min": percentiles,
            "wait_by_hour_min": [own / riders if riders else None for riders, own in self.by_hour[:2].T.tolist()],
        }


class WaitCheck:
    """Listens to a comparison on the street. Days whose data has neither waits nor statuses count on no side."""

    def __init__(self) -> None:
        self._logged: dict[str, _Riders] = defaultdict(_Riders)  # by policy, as each plays the same requests
        self._simulated: dict[str, _Riders] = defaultdict(_Riders)

    def __call__(self, name: str, episode: int, outcome: Outcome) -> None:
        day = outcome.orders
        if outcome.cancelled is None or not len(day) or (day.logged_wait_min is None and day.logged_status is None):
            return
        status = np.full(len(day), "completed") if day.logged_status is None else day.logged_status
        wait_min = np.full(len(day), np.nan) if day.logged_wait_min is None else day.logged_wait_min
        logged: Any = day.hour, wait_min, status == "completed", status == "cancelled"
        simulated: Any = day.hour, outcome.pickup_min - day.minute, outcome.vehicle >= 0, outcome.cancelled
        is_real = np.ones(len(day), np.bool_) if day.is_copy is None else ~day.is_copy
        if is_real.any():
            self._logged[name].add(*(column[is_real] for column in logged))
            self._simulated[name].add(*(column[is_real] for column in simulated))

    def added_to(self, fleet: Mapping[str, Any], baseline: str) -> dict[str, Any]:
        """The figures of `FleetCheck`, with these beside them."""
        if not self._logged:
            return dict(fleet)
        logged, *_ = self._logged.values()
        simulated = {
            name: fleet.get("simulated", {}).get(name, {}) | x.figures() for name, x in self._simulated.items()
        }
        both = {"logged": fleet.get("logged", {}) | logged.figures(), "simulated": simulated}
        return both | {"mismatch": _mismatch(logged.figures(), simulated[baseline], baseline)}


def _mismatch(logged: Mapping[str, Any], simulated: Mapping[str, Any], baseline: str) -> str | None:
    """A sentence, if the baseline's riders fared very differently from the real ones."""
    gaps = []
    if "wait_min" in logged and "wait_min" in simulated:
        real, played = logged["wait_min"], simulated["wait_min"]
        if abs(played - real) > max(WAIT_SHARE * real, WAIT_MIN):
            gaps.append(f"riders waited {played:.1f} minutes, where the real ones waited {real:.1f}")
    if abs(simulated["service_rate"] - logged["service_rate"]) > SERVED_SHARE:
        gaps.append(f"{simulated['service_rate']:.0%} were served, where the log has {logged['service_rate']:.0%}")
    if not gaps:
        return None
    return (
        f"The simulation differs from your log. Under “{baseline}”, {', and '.join(gaps)}. Unless you changed the "
        "fleet or the rules on purpose, do not take its waits and shares for your own."
    )
