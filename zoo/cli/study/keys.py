"""Short names for settings and for code, so that a stored run or score is reused only while both are unchanged."""

import ast
import hashlib
import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


@cache
def code_digest(*modules: str) -> str:
    """Of these modules, and of all that they import from their own packages. Comments and layout do not count."""
    packages, waiting = {name.partition(".")[0] for name in modules}, list(modules)
    texts: dict[str, str] = {}
    while waiting:
        name = waiting.pop()
        if name in texts or name.partition(".")[0] not in packages:
            continue
        spec = find_spec(name)
        tree = ast.parse(Path(spec.origin).read_bytes() if spec and spec.origin else "")
        texts[name] = ast.unparse(tree)
        waiting += [node.module for node in tree.body if isinstance(node, ast.ImportFrom) and node.module]
        waiting += [alias.name for node in tree.body if isinstance(node, ast.Import) for alias in node.names]
    return digest(texts)
