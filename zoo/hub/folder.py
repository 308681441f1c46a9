"""A model folder: `weights.safetensors`, `model.json`, and `city/` unless the city is a bundled one."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError, safe_open

from zoo.city import City, load_city
from zoo.city.city import bundled_city
from zoo.errors import ZooError
from zoo.hub.kinds import policy_class
from zoo.hub.replaced_city import LOST_PLACES, OTHER_ROADS, tables_of_places, with_new_hash
from zoo.sim.scenarios import scenario_values, stored_scenario
from zoo.storage import atomic, file_sha256, read_manifest, write_json

if TYPE_CHECKING:
    from zoo.learners.policy import LearnedPolicy

FORMAT = 1
# These decide how a model acts, so the weights file carries their hash and an edit to them is noticed.
SEALED = ("kind", "settings", "scenario", "city")
REQUIRED = {"kind": str, "settings": dict, "scenario": dict, "city": dict, "sha256": str}
# All that a model can consist of, and the most bytes that a download or an archive may give each.
FILES = {
    "model.json": 2**22,
    "weights.safetensors": 2**30,
    "README.md": 2**22,
    "city/city.json": 2**22,
    "city/figures.safetensors": 2**27,
}


def save_model(folder: Path, policy: "LearnedPolicy", about: dict[str, Any]) -> None:
    """`about` is for people: the model's name, hyper-parameters, data, budget and scores."""
    from safetensors.torch import save

    city = {"name": policy.city.name, "sha256": policy.city.sha256, "bundled": policy.city.is_bundled}
    sealed = {
        "kind": policy.kind,
        "settings": policy.settings,
        "scenario": scenario_values(policy.scenario),
        "city": city,
    }
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in policy.network.state_dict().items()}
    weights = save(tensors, metadata={"seal": _seal(sealed)})
    with atomic(folder) as draft:
        write_json(
            draft / "model.json", {"format": FORMAT, **about, **sealed, "sha256": hashlib.sha256(weights).hexdigest()}
        )
        (draft / "weights.safetensors").write_bytes(weights)
        if not city["bundled"]:
            policy.city.save(draft / "city")


def read_description(folder: Path) -> dict[str, Any]:
    description = read_manifest(folder / "model.json", "model", FORMAT)
    for key, kind in REQUIRED.items():
        if not isinstance(description.get(key), kind):
            raise ZooError(f"{folder / 'model.json'} is damaged: it has no {key}.")
    if not {"name", "sha256", "bundled"} <= description["city"].keys():
        raise ZooError(f"{folder / 'model.json'} is damaged: it does not name its city.")
    return description


def has_own_city(description: Mapping[str, Any]) -> bool:
    """If not, the model plays in whichever city it is given."""
    return description["settings"].get("has_own_city", True)


def verify(folder: Path) -> tuple[dict[str, Any], City]:
    """The description and the city, once both and the weights are known to belong together."""
    description, weights = read_description(folder), folder / "weights.safetensors"
    if not weights.is_file() or file_sha256(weights) != description["sha256"]:
        raise ZooError(f"{weights} is missing, cut short or altered: it does not match the sha256 in model.json.")
    try:
        with safe_open(weights, "numpy") as stored:
            seal = (stored.metadata() or {}).get("seal")
    except SafetensorError as error:
        raise ZooError(f"{weights} is not a safetensors file: {error}") from None
    if seal != _seal(description):
        raise ZooError(f"{folder / 'model.json'} was altered: it no longer describes the weights beside it.")
    city = bundled_city(description["city"]["name"]) if description["city"]["bundled"] else load_city(folder / "city")
    if description["city"]["sha256"] not in city.known_sha256:
        raise ZooError(f"{folder} was trained on another fit of the city {city.name!r} than the one it finds.")
    return description, city


def check_pin(folder: Path, sha256: str | None) -> None:
    """The weights carry the hash of all else that decides how a model acts, so their own hash names the model."""
    if sha256 is not None and (found := read_description(folder)["sha256"]) != sha256:
        raise ZooError(f"{folder} is not the model asked for: its sha256 is {found}, not {sha256}.")


def load_model(folder: Path) -> "LearnedPolicy":
    """Strict, and without pickle: the folder chooses among the package's own classes and nothing else."""
    description, city = verify(folder)
    if (kind := policy_class(description)) is None:
        raise ZooError(
            f"{folder} holds a {description['kind']!r} model, which this release lacks. Upgrade dispatch-zoo."
        )
    import torch
    from safetensors.torch import load

    trained_in = description["city"]["sha256"]
    settings = with_new_hash(description["settings"], trained_in, city.sha256)
    try:
        # Building a network draws random numbers; the caller's stream stays as it was.
        with torch.random.fork_rng(devices=[]):
            policy = kind(city, stored_scenario(description["scenario"]), **settings)
    except (TypeError, KeyError, ImportError) as error:
        raise ZooError(f"This release cannot build the model in {folder} ({error}). Upgrade dispatch-zoo.") from error
    weights = load((folder / "weights.safetensors").read_bytes())
    if trained_in != city.sha256 and policy.has_own_city:
        tables = tables_of_places(weights, policy.network.state_dict())
        weights |= tables
        policy.caveats = (OTHER_ROADS.format(city=city.name), *([LOST_PLACES] if tables else []))
    try:
        policy.network.load_state_dict(weights)
    except RuntimeError as error:
        raise ZooError(f"The weights in {folder} do not fit its model: {error}") from None
    policy.network.eval()
    days = description.get("data", {}).get("days", {})
    policy.model = description.get("model")
    policy.days_seen = (*days.get("train", ()), *days.get("validation", ()))
    then, now = description["scenario"], policy.scenario
    if then["version"] != now.version:
        policy.caveats += (
            f"was trained for {then['name']}-v{then['version']}. This release has the rules of "
            f"{now.name}-v{now.version}, so the scores on its card may not hold.",
        )
    return policy


def _seal(description: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps([description.get(key) for key in SEALED], sort_keys=True).encode()).hexdigest()
