"""The clock, the limits and the costs of the street: the part of its scenario that an episode obeys."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import DAY_MIN, City, Day
from zoo.city.platform import USUAL
from zoo.errors import ZooError
from zoo.sim.checks import check_range, check_switches
from zoo.sim.fleet.insertion import Terms
from zoo.sim.protocol import Scenario

IDLE_RULES = ("rebalance", "park", "cruise")
MAX_CAPACITY = 30  # the stops of a route are counted in int8


@dataclass(frozen=True)
class StreetRules(Scenario):
    """The fields that a city's `Platform` may fill are None until the scenario is resolved."""

    capacity: int
    count_passengers: bool
    idle: str
    demand: float | None
    step_s: int
    start_minute: int
    minutes: int
    max_wait_min: float
    max_pickup_min: float
    least_pickup_min: float
    fixed_pickup_min: float | None
    pickup_pace: float
    pickup_stretch: float
    kerb_min: float
    pickup_noise: float
    patience_min: float | None
    patience_shape: float
    unanswered: float
    max_detour_min: float
    recorded_durations: bool
    upfront_prices: bool
    km_cost: float | None
    cancellation: bool
    cancel_base: float
    cancel_per_km: float
    cancel_flat_km: float
    pickup_delay_min: float
    noise: float
    slowdown: float
    extra_orders: float
    rejection: float
    candidates: int

    def __post_init__(self) -> None:
        check_range(self, "capacity", 1, MAX_CAPACITY, whole=True)
        if self.idle not in IDLE_RULES:
            raise ZooError(f"scenario.idle is one of {', '.join(IDLE_RULES)}, not {self.idle!r}.")
        check_range(self, "demand", 1e-9, 1e9, optional=True)
        check_range(self, "start_minute", 0, DAY_MIN - 1, whole=True)
        check_range(self, "minutes", 1, DAY_MIN, whole=True)
        check_range(self, "max_wait_min", 0.1, DAY_MIN, optional=True)
        check_range(self, "step_s", 5, int(60 * min(self.max_wait_min or 10, 10)), whole=True)
        check_range(self, "max_pickup_min", 0.1, DAY_MIN, optional=True)
        check_range(self, "least_pickup_min", 0, self.max_pickup_min or DAY_MIN)
        check_range(self, "fixed_pickup_min", 0, DAY_MIN, optional=True)
        check_range(self, "pickup_pace", 0.1, 10, optional=True)
        check_range(self, "pickup_stretch", 0.1, 10, optional=True)
        check_range(self, "kerb_min", 0, DAY_MIN, optional=True)
        check_range(self, "pickup_noise", 0, 1, optional=True)
        check_range(self, "patience_min", 0.001, DAY_MIN, optional=True)
        check_range(self, "patience_shape", 0.1, 100, optional=True)
        check_range(self, "unanswered", 0, 1, optional=True)
        check_range(self, "max_detour_min", 0, DAY_MIN)
        check_range(self, "km_cost", 0, 1e9, optional=True)
        check_range(self, "cancel_base", 0, 1, optional=True)
        check_range(self, "cancel_per_km", 0, 10, optional=True)
        check_range(self, "cancel_flat_km", 0, 50, optional=True)
        check_range(self, "pickup_delay_min", 0, 60)
        check_range(self, "noise", 0, 1)
        check_range(self, "slowdown", 0.1, 10)
        check_range(self, "extra_orders", 0, 10)
        check_range(self, "rejection", 0, 0.95)
        check_range(self, "candidates", 1, 100_000, whole=True)
        check_switches(self, "count_passengers", "recorded_durations", "upfront_prices")
        if self.cancellation is not None:
            check_switches(self, "cancellation")

    def with_figures_of(self, city: City) -> Self:
        """The open fields take the figures of the city's platform, or else the usual ones. Itself, if none is open."""
        fitted = city.platform.figures() if city.platform else {}
        figures: dict[str, Any] = USUAL | fitted | {"cancellation": "cancel_base" in fitted}
        unset = {name: value for name, value in figures.items() if getattr(self, name, value) is None}
        return replace(self, **unset) if unset else self

    @property
    def end_minute(self) -> int:
        return min(self.start_minute + self.minutes, DAY_MIN)

    @property
    def plays_service_days(self) -> bool:
        """A part of the day that is chosen by the clock lies within a calendar day."""
        return self.end_minute - self.start_minute == DAY_MIN

    def span(self, day: Day) -> tuple[int, int]:
        """The minutes at which that day's episode begins and ends."""
        if self.plays_service_days:
            return day.start_min, day.end_min
        start = min(self.start_minute + DAY_MIN * (self.start_minute < day.start_min), day.end_min - 1)
        return start, min(start + self.minutes, day.end_min)

    @property
    def is_pooled(self) -> bool:
        return self.capacity > 1

    @property
    def slots(self) -> int:
        """The riders that a route can hold: those aboard, and as many again who take their seats later."""
        return 2 * self.capacity

    @cached_property
    def terms(self) -> Terms:
        assert self.km_cost is not None, "the scenario is not resolved"
        terms = Terms(
            float(self.max_pickup_min),
            float(self.max_detour_min) if self.is_pooled else np.inf,
            least_approach_min=float(self.least_pickup_min),
            approach_km_cost=float(self.km_cost),
            fixed_approach_min=float((self.fixed_pickup_min or 0) + (self.kerb_min or 0)),
            approach_pace=float((self.pickup_pace or 1) * (self.pickup_stretch or 1)),
        )
        # A shared route is timed by the roads throughout.
        return terms._replace(fixed_approach_min=terms.usual_slack_min, approach_pace=1.0) if self.is_pooled else terms

    @property
    def runs_late(self) -> bool:
        """Whether drives take other times than the fitted or recorded ones."""
        return bool(self.pickup_delay_min or self.noise or self.pickup_noise or self.slowdown != 1)

    def seats_needed(self, day: Day) -> Ints:
        """[orders] As in `dispatch`, a party that needs more than a shared vehicle has is not served."""
        return np.maximum(day.passengers, 1) if self.is_pooled and self.count_passengers else np.ones(len(day), int)

    def quotes(self, day: Day) -> Floats:
        """[orders] the fares that a dispatcher knows. The fleet is paid `day.price`."""
        return day.price if day.quote is None or self.upfront_prices else day.quote

    def cancel_probability(self, approach_km: Floats) -> Floats:
        """Zeros unless `cancellation` is on."""
        curve = self.cancel_base * np.exp(self.cancel_per_km * np.minimum(approach_km, self.cancel_flat_km))
        return self.cancellation * np.minimum(curve, 1)
