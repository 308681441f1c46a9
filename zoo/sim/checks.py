"""Checks on the fields of a scenario."""

from numbers import Integral, Real
from typing import Any

from zoo.errors import ZooError


def check_range(
    scenario: Any, field: str, low: float, high: float, whole: bool = False, optional: bool = False
) -> None:
    value = getattr(scenario, field)
    if value is None and optional:
        return
    if isinstance(value, bool) or not isinstance(value, Integral if whole else Real) or not low <= value <= high:  # type: ignore[operator]
        kind = "a whole number" if whole else "a number"
        raise ZooError(f"scenario.{field} must be {kind} from {low:,} to {high:,}, not {value!r}.")


def check_switches(scenario: Any, *fields: str) -> None:
    for field in fields:
        if not isinstance(value := getattr(scenario, field), bool):
            raise ZooError(f"scenario.{field} must be true or false, not {value!r}.")
