"""`stress=true`: the same comparison under each of the street's harder conditions, and under all together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from zoo.data.dataset import Dataset
from zoo.errors import ZooError
from zoo.evaluation.compare import compare
from zoo.evaluation.intervals import Estimate
from zoo.evaluation.results import Results
from zoo.rules import RULES, make_rule
from zoo.sim.protocol import Policy, Scenario

ALL_TOGETHER = "all of these together"
FLEETS = {"half the fleet": 0.5, "twice the fleet": 2.0}


def check_stress(scenario: Scenario, policies: Mapping[str, Policy]) -> None:
    if len(policies) < 2:
        raise ZooError("stress=true shows whether a gain survives, so it needs a second policy, such as nearest.")
    if scenario.task != "street":
        raise ZooError(f"stress=true plays the street's harder conditions, and {scenario.name} is another task.")


def harder_scenarios(scenario: Any) -> dict[str, Scenario]:
    """By the condition's name. Each comes on top of what the scenario already has."""
    conditions: dict[str, dict[str, Any]] = {
        "slow pick-ups": {"pickup_delay_min": scenario.pickup_delay_min + 2},
        "noise": {"noise": max(scenario.noise, 0.25)},
        "a rainy day": {"extra_orders": scenario.extra_orders + 0.3, "slowdown": scenario.slowdown * 1.25},
        "drivers who reject": {"rejection": max(scenario.rejection, 0.1)},
        "riders who cancel": {"cancellation": True},
    }
    conditions[ALL_TOGETHER] = {name: value for fields in conditions.values() for name, value in fields.items()}
    fleets = {name: scenario.with_fleet(factor) for name, factor in FLEETS.items()}
    return {name: replace(scenario, **fields) for name, fields in conditions.items()} | fleets


def stress_gains(
    results: Results,
    policies: Mapping[str, Policy],
    scenario: Scenario,
    dataset: Dataset,
    seeds: Sequence[int],
    workers: int | None,
) -> dict[str, dict[str, Estimate]]:
    """Condition, policy: its gain over the baseline under that condition. Rules are told only of another fleet."""
    compared = {"as given": results}
    for name, harder in harder_scenarios(scenario).items():
        playing = dict(policies)
        for key, policy in policies.items():
            if name in FLEETS and policy.name in RULES and policy.task == "street":
                playing[key] = make_rule(str(policy.name), dataset.city, harder)
        compared[name] = compare(playing, harder, dataset.city, dataset.test, seeds, workers=workers)
    others = [name for name in policies if name != results.baseline]
    return {name: {other: each.policies[other]["gain"] for other in others} for name, each in compared.items()}
