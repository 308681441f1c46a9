"""The delays of a real platform, for the far end of an answer whose data does not show its own."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from zoo.city import City
from zoo.sim.street.scenario import StreetScenario

# As `fit-city` finds them in RideAustin's log of 2017-03-15. Their spread is left out: near the share that it alone
# allows, the fleet grows without bound.
REAL_DELAYS = {"fixed_pickup_min": 2.45, "kerb_min": 1.25}
PICKUP_FIELDS = {*REAL_DELAYS, "pickup_pace", "pickup_stretch", "pickup_noise", "pickup_delay_min"}


def are_pickups_known(city: City, changed_fields: Collection[str]) -> bool:
    """From a platform's log, or from the user."""
    return not PICKUP_FIELDS.isdisjoint([*changed_fields, *(city.platform.figures() if city.platform else ())])


def with_real_delays(rules: StreetScenario, within_min: float) -> StreetScenario:
    longer: dict[str, Any] = {name: max(getattr(rules, name), value) for name, value in REAL_DELAYS.items()}
    delayed = replace(rules, **longer)
    # The same vehicles stay in reach, as far as they could still keep the promise.
    added_min = delayed.terms.fixed_approach_min - rules.terms.fixed_approach_min
    limit_min = max(rules.max_pickup_min, min(rules.max_pickup_min + added_min, within_min))
    return replace(delayed, max_pickup_min=round(limit_min, 2))
