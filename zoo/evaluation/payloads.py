"""Large arguments and results pass between processes as files, and only their paths go through the pool's pipes.

A full pipe would stall a worker whenever the main process is playing too. And a worker that is killed halfway through
a long message would leave the pool waiting for the rest.
"""

import pickle
from pathlib import Path
from typing import Any

import cloudpickle


def write_payload(file: Path, value: Any, **shared: Any) -> None:
    """`shared` objects, which the reader already has, are stored by name alone."""
    names = {id(each): name for name, each in shared.items()}

    class Writer(cloudpickle.Pickler):  # which also carries classes that were defined in a script or a notebook
        def persistent_id(self, each: Any) -> str | None:
            return names.get(id(each))

    with file.open("wb") as target:
        Writer(target).dump(value)


def read_payload(file: Path, **shared: Any) -> Any:
    class Reader(pickle.Unpickler):
        def persistent_load(self, name: str) -> Any:
            return shared[name]

    with file.open("rb") as source:
        return Reader(source).load()
