import re
from importlib import import_module
from pathlib import Path

from numba.extending import is_jitted

import zoo
from zoo.sim.jit import kernel


def test_a_kernel_runs_where_its_code_cannot_be_cached():
    scope = {}
    exec("def double(x): return 2 * x", scope)  # without a source file numba finds no cache folder either
    assert kernel(scope["double"])(21) == 42


def test_no_kernel_depends_on_another_file():
    """numba would go on using its cached code after that file changed."""
    root, checked = Path(zoo.__file__).parent, 0
    for file in root.rglob("*.py"):
        if "@kernel" not in (source := file.read_text(encoding="utf-8")):
            continue
        module = vars(import_module(".".join(file.relative_to(root.parent).with_suffix("").parts)))
        imported = set(re.findall(r"\w+", " ".join(re.findall(r"^from zoo\S* import (\([^)]*\)|.*)", source, re.M))))
        for name, function in module.items():
            if is_jitted(function) and name not in imported:
                assert not imported & set(function.py_func.__code__.co_names), f"{file.name}: {name}"
                checked += 1
    assert checked >= 10
