"""`dispatch-zoo serve`."""

from typing import Any

from zoo.city import load_city
from zoo.errors import ZooError
from zoo.hub.loading import is_class_path, load, load_named
from zoo.settings.compose import read_config
from zoo.sim.protocol import Policy, Scenario
from zoo.sim.scenarios import chosen_scenario, reopened, with_changes


def run(arguments: list[str]) -> None:
    config = read_config("serve", arguments)
    try:
        from zoo.service.server import bound_socket, serve
    except ModuleNotFoundError as error:
        raise ZooError(
            f"The service needs {error.name}. Install it with `pip install 'dispatch-zoo[serve]'`."
        ) from None
    token = config["token"] or None
    with bound_socket(config["host"], config["port"], token) as listener:
        serve(policy_of(config), listener, token, config["max_body_mb"])


def policy_of(config: dict[str, Any]) -> Policy:
    """What `zoo.load` gives for the same name, city and scenario. Fields alone change the policy's own scenario."""
    name, fields = config["policy"], config.get("scenario") or {}
    scenario = chosen_scenario(fields) if "task" in fields else None
    if is_class_path(name):
        return _own_class(name, config["city"], scenario, {} if scenario else fields)
    policy = load(name, config["city"], scenario)
    if fields and scenario is None:
        policy = load(name, config["city"], _changed(policy, fields))
    return policy


def _own_class(name: str, city: str | None, scenario: Scenario | None, fields: dict[str, Any]) -> Policy:
    policy = load_named(name)
    policy.name = policy.name or name
    if city is not None:
        policy.city = load_city(city)
    if scenario is not None or fields:
        policy.city, _ = policy.city_and_scenario()
        policy.plays_in = (scenario or _changed(policy, fields)).resolve(policy.city)
        policy.plays_in.check_policy(name, policy, policy.city)
    return policy


def _changed(policy: Policy, fields: dict[str, Any]) -> Scenario:
    city, scenario = policy.city_and_scenario()
    changed = with_changes(reopened(policy.plays_in or scenario, city), fields)
    changed.check_choice(fields)
    return changed
