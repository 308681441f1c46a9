"""A process that runs one function beside training, and whose absence changes nothing but the time."""

import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from typing import Any

from loky import ProcessPoolExecutor

_installed: dict[str, Callable[..., Any]] = {}  # in the worker's process


class Worker:
    """For a function whose result depends on its arguments alone, so that the caller can always run it instead.

    That happens while the process starts, which takes seconds, and after a signal has ended it.
    """

    def __init__(self) -> None:
        self._pool = ProcessPoolExecutor(1, initializer=_live_with, initargs=(os.getpid(),))
        self._installing: Future[None] | None = None

    def install(self, function: Callable[..., Any]) -> None:
        """Send the function, without waiting. It is pickled on another thread, so nothing may change it."""
        self._installing = self._submit(_install, function)

    @property
    def is_ready(self) -> bool:
        return self._installing is not None and self._installing.done() and self._installing.exception() is None

    def call(self, *arguments: Any) -> Future[tuple[Any, float]] | None:
        """The future of the result and its CPU seconds, or None if the process cannot take the call."""
        return self._submit(_call, *arguments) if self.is_ready else None

    def stop(self) -> None:
        self._pool.shutdown(kill_workers=True)

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any] | None:
        with suppress(BrokenExecutor):
            return self._pool.submit(function, *arguments)
        return None


def _live_with(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end soon after it does, even if it was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _install(function: Callable[..., Any]) -> None:
    _installed["function"] = function


def _call(*arguments: Any) -> tuple[Any, float]:
    started = time.process_time()
    return _installed["function"](*arguments), time.process_time() - started
