"""From the name of a policy, as users type it, to the policy."""

from importlib import import_module
from pathlib import Path
from typing import Any

from zoo.city import BUNDLED, City, load_city
from zoo.errors import ZooError
from zoo.evaluation.hindsight import Hindsight
from zoo.hub.folder import load_model
from zoo.hub.published import published_folders
from zoo.rules import RULES, make_rule
from zoo.sim.protocol import Policy, Scenario
from zoo.sim.scenarios import load_scenario

BUILT_IN_TASKS = {name: task for name, (task, _) in RULES.items()} | {"hindsight": Hindsight.task}


def load(source: str | Path, city: City | str | None = None, scenario: Scenario | str | None = None) -> Policy:
    """A rule, a published model or a model folder. `city` and `scenario` are for rules; a model brings its own."""
    if source in BUILT_IN_TASKS:
        policy = _built_in(str(source), city or BUNDLED, scenario or BUILT_IN_TASKS[str(source)])
    elif city is not None or scenario is not None:
        raise ZooError("city and scenario apply to rules; a trained model brings its own.")
    else:
        policy = load_model(model_folder(source))
    policy.name = str(source)
    return policy


def load_named(name: str) -> Policy:
    """As `load`, but also takes the dotted path of the user's own class, which it imports and calls."""
    module, _, attribute = name.rpartition(".")
    if not module or not all(part.isidentifier() for part in name.split(".")) or Path(name).exists():
        return load(name)
    try:
        kind: Any = getattr(import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise ZooError(f"Cannot import the policy {name}: {error}.") from None
    if not isinstance(kind, type) or not issubclass(kind, Policy):
        raise ZooError(f"{name} is not a subclass of zoo.HailingPolicy or zoo.PoolingPolicy.")
    return kind()


def model_folder(source: str | Path) -> Path:
    """A run folder stands for the model inside it."""
    published = published_folders()
    if source in published:
        return published[str(source)]
    folder = Path(source).expanduser()
    if not folder.is_dir():
        names = ", ".join([*BUILT_IN_TASKS, *published])
        raise ZooError(f"Unknown policy {str(source)!r}: it is no folder, and none of {names}.")
    return folder / "model" if (folder / "model").is_dir() else folder


def _built_in(name: str, city: City | str, scenario: Scenario | str) -> Policy:
    city = load_city(city) if isinstance(city, str) else city
    resolved = (load_scenario(scenario) if isinstance(scenario, str) else scenario).resolve(city)
    resolved.check_task(name, BUILT_IN_TASKS[name])
    return Hindsight() if name == "hindsight" else make_rule(name, city, resolved)
