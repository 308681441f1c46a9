"""Scenarios by name and from plain values."""

from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import yaml

from zoo.city import City
from zoo.errors import ZooError
from zoo.sim.protocol import Scenario
from zoo.sim.tasks import task_named
from zoo.storage import shipped


def load_scenario(name: str, /, **overrides: Any) -> Any:
    """A named scenario with some fields changed, as in `load_scenario("pooling", minutes=120)`."""
    return chosen_scenario(_named_values(name) | overrides)


def scenario_from(values: dict[str, Any]) -> Any:
    """The inverse of `scenario_values`. The code plays only today's rules, so the version is today's too."""
    task = values["task"]
    kind = task_named(task).scenario_class
    known = [field.name for field in fields(kind)]
    if unknown := sorted(set(values) - {"task", *known}):
        raise ZooError(f"A {task} scenario has no field {unknown[0]!r}. It has: {', '.join(known)}.")
    if values["name"] in _named_files():
        values = values | {"version": _named_values(values["name"])["version"]}
    return kind(**{key: value for key, value in values.items() if key != "task"})


def chosen_scenario(values: dict[str, Any]) -> Any:
    """As `scenario_from`, for values that a user gives now."""
    scenario = scenario_from(values)
    scenario.check_choice(values)
    return scenario


def stored_scenario(values: dict[str, Any]) -> Any:
    """A scenario that another release may have saved. Fields that it lacks take today's values."""
    task_named(values["task"])
    today = usual_values(values["task"], values["name"])
    if values["version"] != today["version"]:
        values = {key: value for key, value in values.items() if key in today}
    return scenario_from(today | values)


def usual_values(task: str, name: str) -> dict[str, Any]:
    """Those of the scenario's file, or of its task's where this release has no such file."""
    return _named_values(name if name in _named_files() else task)


def scenario_values(scenario: Scenario) -> dict[str, Any]:
    """Plain values, fit for JSON: a function is given by its dotted name."""
    values = {field.name: getattr(scenario, field.name) for field in fields(scenario)}
    named = {
        key: f"{x.__module__}.{getattr(x, '__qualname__', type(x).__name__)}"
        for key, x in values.items()
        if callable(x)
    }
    return {"task": scenario.task, **values, **named}


def with_changes(scenario: Scenario, changes: Mapping[str, Any]) -> Scenario:
    return scenario_from(scenario_values(scenario) | dict(changes)) if changes else scenario


def reopened(scenario: Scenario, city: City) -> Any:
    """Undo `for_days`: `follows_data` is reset, and the fields that hold just what `city` would fill in are None."""
    usual = _named_values(scenario.task)
    scenario = replace(scenario, **{key: usual[key] for key in scenario.follows_data})
    fillable = {key: None for key, value in usual.items() if value is None}
    filled = replace(scenario, **fillable).resolve(city)  # type: ignore[arg-type]
    opened = {key: None for key in fillable if getattr(filled, key) == getattr(scenario, key)}
    # A field that stays can change what the city would fill in for the others.
    refilled = replace(scenario, **opened).resolve(city)  # type: ignore[arg-type]
    return replace(scenario, **{key: None for key in opened if getattr(refilled, key) == getattr(scenario, key)})  # type: ignore[arg-type]


def changed_fields(scenario: Scenario, city: City) -> dict[str, Any]:
    """Where a resolved scenario differs from the named one."""
    named = scenario_values(load_scenario(scenario.name).resolve(city))
    return {key: value for key, value in scenario_values(scenario).items() if value != named[key]}


def _named_files() -> dict[str, Path]:
    return {file.stem: file for file in sorted((shipped("configs") / "scenario").glob("*.yaml"))}


def _named_values(name: str) -> dict[str, Any]:
    files = _named_files()
    if name not in files:
        raise ZooError(f"Unknown scenario {name!r}. Choose from: {', '.join(files)}.")
    own = yaml.safe_load(files[name].read_text(encoding="utf-8"))
    inherited = [_named_values(parent) for parent in own.pop("defaults", []) if parent != "_self_"]
    return {key: value for values in (*inherited, own) for key, value in values.items()}
