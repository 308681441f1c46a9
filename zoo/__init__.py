"""Dispatch Zoo: models that assign ride orders to vehicles, and the simulators that compare them."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `import zoo` is instant.
_HOMES = {
    "evaluate": "zoo.api",
    "list_models": "zoo.hub.published",
    "load": "zoo.hub.loading",
    "load_city": "zoo.city",
    "load_scenario": "zoo.sim.scenarios",
    "read_trips": "zoo.trips",
    "HailingPolicy": "zoo.sim.hailing.policy",
    "PoolingPolicy": "zoo.sim.pooling.policy",
    "ZooError": "zoo.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'zoo' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
