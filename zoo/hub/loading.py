"""From the name of a policy, as users type it, to the policy."""

from importlib import import_module
from pathlib import Path
from typing import Any

from zoo.city import City, load_city
from zoo.errors import ZooError
from zoo.hub.folder import check_pin, load_model
from zoo.hub.published import published_folders
from zoo.rules import RULES, make_rule
from zoo.sim.hailing.hindsight import Hindsight
from zoo.sim.protocol import Policy, Scenario
from zoo.sim.scenarios import load_scenario, reopened

BOUNDS = {"hindsight": Hindsight}
BUILT_IN_TASKS = {name: next(iter(forms)) for name, forms in RULES.items()} | {
    name: x.task for name, x in BOUNDS.items()
}


def load(
    source: str | Path,
    city: City | str | Path | None = None,
    scenario: Scenario | str | None = None,
    *,
    revision: str | None = None,
    sha256: str | None = None,
    refresh: bool = False,
) -> Policy:
    """A rule, a published model, a folder, a zip archive, an https address or `hf://user/repo`.

    `city` and `scenario` replace a model's own, or a rule's defaults. `revision` is a branch, tag or commit on the
    Hub. With `sha256`, the model's (see its card) or its archive's, any other model is refused. `refresh` downloads
    an address again.
    """
    if source in BUILT_IN_TASKS:
        policy = _built_in(str(source), city, scenario or BUILT_IN_TASKS[str(source)])
        policy.is_plain_rule, policy.takes_default_scenario = city is None and scenario is None, scenario is None
    else:
        policy = load_model(model_folder(source, revision, sha256, refresh))
        if city is not None or scenario is not None:
            _transfer(str(source), policy, city, scenario)
    policy.name = str(source)
    return policy


def is_class_path(name: str) -> bool:
    return "." in name and all(part.isidentifier() for part in name.split(".")) and not Path(name).exists()


def load_named(name: str) -> Policy:
    """As `load`, but also takes the dotted path of the user's own class, which it imports and calls."""
    if not is_class_path(name):
        return load(name)
    module, _, attribute = name.rpartition(".")
    try:
        kind: Any = getattr(import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise ZooError(f"Cannot import the policy {name}: {error}.") from None
    if not isinstance(kind, type) or not issubclass(kind, Policy):
        raise ZooError(f"{name} is not a subclass of zoo.HailingPolicy, zoo.PoolingPolicy or zoo.StreetPolicy.")
    try:
        return kind()
    except TypeError as error:
        raise ZooError(f"{name} needs a `score` method and a constructor without arguments: {error}.") from None


def model_folder(
    source: str | Path, revision: str | None = None, sha256: str | None = None, refresh: bool = False
) -> Path:
    """Where a model's files lie, after any download. A run folder stands for the model inside it."""
    text, published, sha256 = str(source), published_folders(), sha256 and sha256.lower().removeprefix("sha256:")
    if sha256 == "":
        raise ZooError("sha256 is empty. Give the model's hash, or None.")
    if revision is not None and not text.startswith("hf://"):
        raise ZooError("revision applies to hf://user/repo only.")
    folder = published[text] if source in published else Path(source).expanduser()
    if "://" in text or (folder.suffix == ".zip" and folder.is_file()):
        from zoo.hub import remote  # brings an HTTP library

        if text.startswith("hf://"):
            return remote.from_hub(text, revision, sha256, refresh)
        return remote.from_web(text, sha256, refresh) if "://" in text else remote.from_archive(folder, sha256)
    if not folder.is_dir():
        names = ", ".join([*BUILT_IN_TASKS, *published])
        raise ZooError(f"Unknown policy {text!r}: it is no folder or zip archive, and none of {names}.")
    folder = folder / "model" if (folder / "model").is_dir() else folder
    check_pin(folder, sha256)
    return folder


def _transfer(name: str, policy: Policy, city: City | str | Path | None, scenario: Scenario | str | None) -> None:
    """In another city, the sizes that the model's own city filled in are derived anew."""
    assert policy.city is not None and policy.scenario is not None
    policy.has_own_city |= city is not None
    city = load_city(city) if isinstance(city, str | Path) else city or policy.city
    if scenario is None:
        scenario = reopened(policy.scenario, policy.city)
    resolved = (load_scenario(scenario) if isinstance(scenario, str) else scenario).resolve(city)
    resolved.check_policy(name, policy, city)
    if resolved.task == policy.task:
        policy.city, policy.scenario = city, resolved
    else:
        policy.city, policy.plays_in = city, resolved


def _built_in(name: str, city: City | str | Path | None, scenario: Scenario | str) -> Policy:
    asked = load_scenario(scenario) if isinstance(scenario, str) else scenario
    city = city if isinstance(city, City) else load_city(city or asked.bundled_city)
    resolved = asked.resolve(city)
    if name not in BOUNDS:
        return make_rule(name, city, resolved)
    bound = BOUNDS[name]()
    resolved.check_policy(name, bound, city)
    return bound
