"""A model folder: `weights.safetensors`, `model.json`, and `city/` unless the city is the bundled one."""

import hashlib
import json
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zoo.city import BUNDLED, load_city
from zoo.errors import ZooError
from zoo.hub.kinds import KINDS
from zoo.sim.scenarios import scenario_from, scenario_values
from zoo.storage import atomic, read_manifest, write_json

if TYPE_CHECKING:
    from zoo.models.policy import LearnedPolicy

FORMAT = 1
# These decide how a model acts, so the weights file carries their hash and an edit to them is noticed.
SEALED = ("kind", "settings", "scenario", "city")


def save_model(folder: Path, policy: "LearnedPolicy", about: dict[str, Any]) -> None:
    """`about` is for people: the model's name, hyper-parameters, data, budget and scores."""
    from safetensors.torch import save

    city = {"name": policy.city.name, "sha256": policy.city.sha256, "bundled": policy.city.is_benchmark}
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
    return read_manifest(folder / "model.json", "model", FORMAT)


def load_model(folder: Path) -> "LearnedPolicy":
    """Strict, and without pickle: the folder chooses among the package's own classes and nothing else."""
    description, weights = read_description(folder), folder / "weights.safetensors"
    if not weights.is_file() or hashlib.sha256(weights.read_bytes()).hexdigest() != description.get("sha256"):
        raise ZooError(f"{weights} is missing, cut short or altered: it does not match the sha256 in model.json.")
    import torch
    from safetensors import safe_open

    with safe_open(weights, "pt") as stored:
        seal, tensors = (stored.metadata() or {}).get("seal"), {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
    if seal != _seal(description):
        raise ZooError(f"{folder / 'model.json'} was altered: it no longer describes the weights beside it.")
    if description["kind"] not in KINDS:
        raise ZooError(
            f"{folder} holds a {description['kind']!r} model, which this release lacks. Upgrade dispatch-zoo."
        )
    city = load_city(BUNDLED if description["city"]["bundled"] else folder / "city")
    if city.sha256 != description["city"]["sha256"]:
        raise ZooError(f"{folder} was trained on another fit of the city {city.name!r} than the one it finds.")
    module, name = KINDS[description["kind"]].split(":")
    with torch.random.fork_rng(
        devices=[]
    ):  # building a network draws random numbers; the caller's stream stays as it was
        policy = getattr(import_module(module), name)(
            city, scenario_from(description["scenario"]), **description["settings"]
        )
    try:
        policy.network.load_state_dict(tensors)
    except RuntimeError as error:
        raise ZooError(f"The weights in {folder} do not fit its model: {error}") from None
    policy.network.eval()
    return policy


def _seal(description: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps([description.get(key) for key in SEALED], sort_keys=True).encode()).hexdigest()
