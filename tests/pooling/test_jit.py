import gc
import re
from importlib import import_module
from pathlib import Path

import pytest
from numba import TypingError, njit

import zoo
from zoo.sim import jit


@pytest.fixture
def notices(monkeypatch, caplog):
    """As in a new process."""
    monkeypatch.setattr(jit.log, "disabled", False)
    monkeypatch.setattr(jit.COMPILER, "has_told", False)
    return caplog


def test_a_kernel_runs_where_its_code_cannot_be_cached(notices):
    scope = {}
    exec("def double(x): return 2 * x", scope)  # without a source file numba finds no cache folder either
    assert jit.kernel(scope["double"])(21) == 42
    assert "NUMBA_CACHE_DIR" in notices.text


def test_compiling_is_announced_once_and_loading_from_disk_never(notices, tmp_path, monkeypatch):
    (file := tmp_path / "made_up_kernels.py").write_text("def double(x): return 2 * x")
    monkeypatch.syspath_prepend(tmp_path)
    plain = import_module(file.stem).double
    assert njit(plain)(1) == 2 and not notices.messages  # a user's own function
    assert jit.kernel(plain)(2) == 4 and jit.kernel(plain)(0.5) == 1
    assert notices.messages == [jit.NOTICE.format(jit.KEPT)]
    jit.COMPILER.has_told = False
    assert jit.kernel(plain)(3) == 6 and len(notices.messages) == 1


def test_the_garbage_collector_is_on_again_after_a_failed_compilation():
    with pytest.raises(TypingError):
        jit.kernel(lambda x: x.nothing)(1)
    assert gc.isenabled()


def test_no_kernel_depends_on_another_file():
    """numba would go on using its cached code after that file changed."""
    root, checked = Path(zoo.__file__).parent, 0
    for file in root.rglob("*.py"):
        if "@kernel" not in (source := file.read_text(encoding="utf-8")):
            continue
        module = vars(import_module(".".join(file.relative_to(root.parent).with_suffix("").parts)))
        imported = set(re.findall(r"\w+", " ".join(re.findall(r"^from zoo\S* import (\([^)]*\)|.*)", source, re.M))))
        for name in re.findall(r"^@(?:kernel|subroutine)\ndef (\w+)", source, re.M):
            function = getattr(module[name], "py_func", module[name])
            assert not imported & set(function.__code__.co_names), f"{file.name}: {name}"
            checked += 1
    assert checked >= 10
