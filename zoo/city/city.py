"""A city: the figures fitted from trips that both simulators run on, and their folder on disk."""

import hashlib
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from zoo.city.demand import Demand
from zoo.city.drivers import Fleet
from zoo.city.grid import Grid
from zoo.city.platform import Platform
from zoo.city.tariff import Tariff
from zoo.city.travel import CachedTravel, Travel
from zoo.errors import ZooError
from zoo.storage import atomic, check_unused, read_manifest, write_json

FORMAT = 1
BUNDLED = "manhattan"
JUNCTIONS = "manhattan-junctions"
BUNDLED_CITIES = (BUNDLED, JUNCTIONS)
# The hashes that a bundled city had in earlier releases. What was saved for one of them plays in today's.
EARLIER_SHA256 = {JUNCTIONS: ("e6246d64dbfd60b61fe0280590ebfb5166bd282a1a6a5d104efc85cd228cda47",)}


@dataclass(frozen=True, eq=False)
class City:
    name: str
    grid: Grid  # its cells are the nodes of the travel graph
    travel: Travel
    tariff: Tariff
    demand: Demand
    facts: dict[str, Any] = field(default_factory=dict)  # how the fit went, for people
    fleet: Fleet | None = None  # only from a GPS log
    timezone: str | None = None  # its IANA name, if the trips told it
    platform: Platform | None = None  # only from a platform's own log

    @cached_property
    def sha256(self) -> str:
        """Names the figures: two cities with the same hash simulate alike."""
        return hashlib.sha256(self._figures()).hexdigest()

    @property
    def is_benchmark(self) -> bool:
        """The scenarios' own fleet sizes and windows are meant for this city; others derive theirs."""
        return self.sha256 == load_city(BUNDLED).sha256

    @property
    def is_bundled(self) -> bool:
        return self.sha256 == bundled_city(self.name).sha256

    @property
    def known_sha256(self) -> tuple[str, ...]:
        """Its own hash, and those of the bundled cities that it has replaced."""
        return self.sha256, *(EARLIER_SHA256.get(self.name, ()) if self.is_bundled else ())

    def save(self, folder: Path) -> None:
        check_unused(folder)
        manifest = {"format": FORMAT, "name": self.name, "sha256": self.sha256, "facts": self.facts}
        manifest |= {"timezone": self.timezone} if self.timezone else {}
        with atomic(folder) as draft:
            write_json(draft / "city.json", manifest)
            (draft / "figures.safetensors").write_bytes(self._figures())

    def _figures(self) -> bytes:
        names = ["grid", "travel", "tariff", "demand", *(["fleet"] if self.fleet else [])]
        parts = {part: asdict(getattr(self, part)) for part in names}
        parts |= {"platform": self.platform.figures()} if self.platform else {}
        return save({f"{part}.{key}": np.asarray(x, order="C") for part in parts for key, x in parts[part].items()})


def load_city(source: str | Path) -> City:
    """The bundled `manhattan` or `manhattan-junctions`, or a folder written by `dispatch-zoo fit-city`."""
    return _bundled(source) if source in BUNDLED_CITIES else _read(Path(source).expanduser())


def bundled_city(name: str) -> City:
    """The one that a city of this name may be a copy of."""
    return _bundled(name if name in BUNDLED_CITIES else BUNDLED)


@cache
def _bundled(name: str) -> City:
    return _read(Path(__file__).with_name(name), CachedTravel if name == JUNCTIONS else Travel)


def _read(folder: Path, travel: type[Travel] = Travel) -> City:
    manifest = read_manifest(folder / "city.json", "city", FORMAT)
    try:
        stored = (folder / "figures.safetensors").read_bytes()
        figures = load(stored)
    except (OSError, SafetensorError) as error:
        raise ZooError(f"The city in {folder} is damaged: {error}") from None
    if hashlib.sha256(stored).hexdigest() != manifest.get("sha256"):
        raise ZooError(f"The city in {folder} is damaged: its figures do not match their sha256.")

    def part(name: str) -> dict[str, Any]:
        own = {key.split(".")[1]: x for key, x in figures.items() if key.startswith(f"{name}.")}
        return {key: x if x.ndim else x.item() for key, x in own.items()}

    parts = Grid(**part("grid")), travel(**part("travel")), Tariff(**part("tariff")), Demand(**part("demand"))
    fleet = Fleet(**part("fleet")) if part("fleet") else None
    platform = Platform(**part("platform")) if part("platform") else None
    city = City(manifest["name"], *parts, manifest["facts"], fleet, manifest.get("timezone"), platform)
    # The stored hash stays the city's name even if a later safetensors lays the bytes out differently.
    vars(city)["sha256"] = manifest["sha256"]
    return city
