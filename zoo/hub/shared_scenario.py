"""The scenario of a comparison that names none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from zoo.hub.loading import BOUNDS, BUILT_IN_TASKS
from zoo.rules import RULES
from zoo.sim.protocol import Bound, Policy, Scenario
from zoo.sim.scenarios import load_scenario, reopened

DEFAULT_SCENARIO = "street"
# An untrained policy of another task plays the scenario that is named after its task.
DEFAULT_FOR_TASK = {"hailing": DEFAULT_SCENARIO}


def shared_scenario(entries: Sequence[Policy | str]) -> Scenario:
    """The first that all can play: of the policies' own scenarios, and then of the usual ones for their tasks.

    A string is a built-in policy's name. If there is no such scenario, it is the first of all.
    """
    shared = (scenario for scenario in _wanted(entries) if all(can_play(entry, scenario) for entry in entries))
    return next(shared, None) or next(_wanted(entries))


def task_of(entry: Policy | str) -> str:
    if not isinstance(entry, Policy):
        return BUILT_IN_TASKS[entry]
    return entry.scenario.task if entry.takes_default_scenario and entry.scenario else entry.task


def can_play(entry: Policy | str, scenario: Scenario) -> bool:
    if isinstance(entry, Bound) or (isinstance(entry, str) and entry in BOUNDS):
        return task_of(entry) == scenario.task
    return any(map(scenario.accepts, [entry.task] if isinstance(entry, Policy) else RULES[entry]))


def _wanted(entries: Sequence[Policy | str]) -> Iterator[Scenario]:
    for policy in entries:
        if isinstance(policy, Policy) and policy.city is not None and not policy.takes_default_scenario:
            yield from _own(policy)
    # `nearest` stands beside the policies of any task, so it has the last say.
    tasks = [task_of(entry) for entry in sorted(entries, key=lambda x: getattr(x, "name", x) == "nearest")]
    names = [*(DEFAULT_FOR_TASK.get(task, task) for task in tasks), *tasks, DEFAULT_SCENARIO]
    yield from map(load_scenario, dict.fromkeys(names))


def _own(policy: Policy) -> Iterator[Scenario]:
    """A model leaves the fleet of its training behind, but a fleet that the user loaded a policy with stays."""
    if policy.city is not None and (scenario := policy.plays_in or policy.scenario) is not None:
        is_from_training = policy.model is not None and policy.plays_in is None
        kept = {} if is_from_training else {key: getattr(scenario, key) for key in scenario.follows_data}
        yield replace(reopened(scenario, policy.city), **kept)
