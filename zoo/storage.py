"""Where the package keeps its files, and how it writes them without ever leaving half of one."""

import errno
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from zoo.errors import ZooError

_PACKAGE = Path(__file__).resolve().parent
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)


def shipped(folder: str) -> Path:
    """`configs` or `checkpoints`: inside the package when installed from a wheel, beside it in a checkout."""
    inside = _PACKAGE / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder


def cache_folder(purpose: str) -> Path:
    """A folder in the user's cache, which `ZOO_CACHE` moves."""
    import pooch

    folder = Path(os.environ.get("ZOO_CACHE") or pooch.os_cache("dispatch-zoo")) / purpose
    with writing(folder, "ZOO_CACHE moves the cache."):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def writing(path: Path, advice: str = "") -> Iterator[None]:
    """A full or read-only disk is a fault of the set-up, and is reported as one."""
    try:
        yield
    except OSError as error:
        if error.errno not in _DISK_FAULTS:
            raise
        raise ZooError(f"Cannot write {path}: {os.strerror(error.errno)}. {advice}".strip()) from None


@contextmanager
def atomic(path: Path, draft_name: str | None = None) -> Iterator[Path]:
    """Yield a name to write a file or a new folder under; it becomes `path` only if the block finishes."""
    draft = path.with_name(draft_name or f".draft-{uuid.uuid4().hex[:8]}-{path.name}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            if draft.is_dir():
                shutil.rmtree(draft)
            draft.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    with atomic(path) as draft:
        draft.write_text(json.dumps(content, indent=2, allow_nan=False, default=_as_python) + "\n", encoding="utf-8")


def write_config(folder: Path, config: dict[str, Any]) -> None:
    with atomic(folder / "config.yaml") as draft:
        draft.write_text(_as_yaml(config), encoding="utf-8")


def _as_yaml(config: dict[str, Any]) -> str:
    return yaml.safe_dump(json.loads(json.dumps(config, default=_as_python)), sort_keys=False, allow_unicode=True)


def _as_python(value: Any) -> Any:
    """Callers' seeds and sizes are often NumPy's numbers."""
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"A {type(value).__name__} cannot be stored as text.")


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ZooError(f"{folder} already exists and is not empty. Nothing is overwritten: choose another folder.")


def claim_folder(folder: Path, config: dict[str, Any]) -> None:
    """Begin a run folder with its `config.yaml`. Of two runs that want the same folder, one is refused."""
    check_unused(folder)
    text = _as_yaml(config)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        file = (folder / "config.yaml").open("x", encoding="utf-8")
    except OSError as error:
        raise ZooError(f"Cannot start a run in {folder}: {error.strerror}.") from None
    try:
        with writing(folder / "config.yaml"), file:
            file.write(text)
    except BaseException:
        (folder / "config.yaml").unlink()  # half of one would keep the folder from being used again
        raise


def read_manifest(path: Path, kind: str, newest_format: int) -> dict[str, Any]:
    """The JSON that describes a stored `kind` of thing, refused if a later release wrote it."""
    try:
        manifest = json.loads(path.read_text(encoding="utf-8"))
        is_newer = manifest["format"] > newest_format
    except (FileNotFoundError, NotADirectoryError):
        raise ZooError(f"{path.parent} is not a {kind} folder: it has no {path.name}.") from None
    except (ValueError, KeyError, TypeError) as error:
        raise ZooError(f"{path} is damaged: {error}") from None
    if is_newer:
        raise ZooError(
            f"{path.parent} has {kind} format {manifest['format']}, and this release reads up to {newest_format}. "
            "Upgrade dispatch-zoo."
        )
    return manifest
