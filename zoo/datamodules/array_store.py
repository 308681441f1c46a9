"""A cache of named arrays on disk that notices damage."""

import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from zoo.storage import atomic

Arrays = dict[str, NDArray[Any]]


def stored_arrays(path: Path, make: Callable[[], Arrays], metadata: Mapping[str, str] | None = None) -> Arrays:
    """The arrays at `path`, made and saved first if the file is missing or damaged."""
    if (arrays := _read(path)) is not None:
        return arrays
    arrays = {name: np.require(array, requirements="C") for name, array in make().items()}
    with atomic(path) as draft:
        draft.write_bytes(save(arrays, {**(metadata or {}), "crc32": _checksum(arrays)}))
    return arrays


def _read(path: Path) -> Arrays | None:
    try:
        with safe_open(path, "numpy") as file:
            names, expected = file.keys(), (file.metadata() or {}).get("crc32")
            arrays = {name: file.get_tensor(name) for name in names}
    except (FileNotFoundError, SafetensorError):
        return None
    # Release 0.1 wrote no checksum.
    return arrays if expected is None or expected == _checksum(arrays) else None


def _checksum(arrays: Arrays) -> str:
    checksum = 0
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.data, checksum)
    return f"{checksum:08x}"
