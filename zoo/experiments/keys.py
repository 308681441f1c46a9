"""Short names for settings and for code, so that a stored run or score is reused only while both are unchanged."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

# All other modules of the package always count, because simulators and rules are imported by name, at run time.
# These count only where the named modules import them: a model's code decides no other model's results.
ONLY_IF_IMPORTED = ("zoo.models.", "zoo.cli.", "zoo.interop.", "zoo.evaluation.report.")


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def named_modules(settings: Any) -> Iterator[str]:
    """The modules of the classes and reward functions that a config names."""
    if isinstance(settings, list):
        for item in settings:
            yield from named_modules(item)
    elif isinstance(settings, Mapping):
        for key, value in settings.items():
            if key in ("_target_", "reward") and isinstance(value, str):
                yield value.rpartition(".")[0]
            yield from named_modules(value)


def code_digest(*modules: str) -> str:
    """Of the code that every run and test shares, and of these modules with all that they import.

    Imports are followed into this package and the user's own code, not into installed libraries. Comments and layout
    do not count.
    """
    package = _location("zoo")
    assert package is not None
    shared = (".".join(file.relative_to(package.parent).with_suffix("").parts) for file in package.rglob("*.py"))
    names = [name.removesuffix(".__init__") for name in shared if not name.startswith(ONLY_IF_IMPORTED)]
    texts = {name: _parsed(name)[0] for name in names}
    waiting = list(modules)
    while waiting:
        if (name := waiting.pop()) and name not in texts:
            texts[name], imported = _parsed(name)
            waiting += [name.rpartition(".")[0], *imported]
    return digest({name: text for name, text in texts.items() if text})


def _parsed(name: str) -> tuple[str, tuple[str, ...]]:
    """The digest of a module's code, and the names that it may import. Imports nothing."""
    top, *inner = name.split(".")
    if (location := _location(top)) is not None:
        path = location.joinpath(*inner)
        for file, package in ((path / "__init__.py", name), (path.with_suffix(".py"), name.rpartition(".")[0])):
            if file.is_file():
                return _parsed_source(file.read_bytes(), package)
    return "", ()


@cache
def _parsed_source(source: bytes, package: str) -> tuple[str, tuple[str, ...]]:
    tree, imported = ast.parse(source), []
    for node in ast.walk(tree):  # also inside functions
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            imported += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
    return digest(ast.unparse(tree)), tuple(imported)


def _location(top: str) -> Path | None:
    """The folder or file of a top-level module, unless it is a library."""
    spec = find_spec(top) if top.isidentifier() and top != "__main__" else None
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    place = next((Path(x) for x in places if x and Path(x).exists()), None)
    if place is None or top in sys.stdlib_module_names:
        return None
    return place if top == "zoo" or not {"site-packages", "dist-packages"} & set(place.parts) else None
