"""Stopping on a signal, and SLURM's requeue.

Nothing is saved when a signal comes: `last.ckpt` is always whole. So each rank stops by itself, and no handler talks
to another rank. Lightning's own handlers do, which hangs a run whose ranks are in the middle of an all-reduce.
"""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from lightning.pytorch import Callback, Trainer

from zoo.training.ranks import TERMINATED, exit_if_stuck, is_first_process


class Stopping(Callback):
    """Within `signals`, SIGTERM raises `SystemExit` and Ctrl-C `KeyboardInterrupt`."""

    def __init__(self) -> None:
        self.is_terminated = False

    @contextmanager
    def signals(self, trainer: Trainer) -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():  # which alone gets signals
            yield
            return
        trainer._signal_connector.register_signal_handlers = lambda: None  # type: ignore[method-assign]
        handlers: dict[int, Any] = {signal.SIGTERM: self._terminate}
        if interrupt := signal.getsignal(signal.SIGINT):
            handlers[signal.SIGINT] = interrupt  # Lightning leaves it ignored after a Ctrl-C
        if "SLURM_JOB_ID" in os.environ:
            handlers[signal.SIGUSR1] = _requeue
        with ExitStack() as stack:
            for number, handler in handlers.items():
                stack.callback(signal.signal, number, signal.signal(number, handler) or signal.SIG_DFL)
            if trainer.world_size > 1:
                stack.enter_context(exit_if_stuck())
            try:
                yield
            except SystemExit as stop:
                if isinstance(stop.__context__, KeyboardInterrupt):  # Lightning turns it into an exit
                    raise KeyboardInterrupt from None
                raise

    def on_train_batch_end(self, *_: Any) -> None:
        if self.is_terminated:  # Python drops an exception that is raised inside a finaliser
            raise SystemExit(TERMINATED)

    def on_exception(self, trainer: Trainer, method: Any, exception: BaseException) -> None:
        if trainer.strategy.launcher is not None:
            trainer.strategy.launcher.kill(signal.SIGTERM)  # the ranks that this process started

    def _terminate(self, *_: Any) -> None:
        if not self.is_terminated:  # a second signal must not break off the clean-up
            self.is_terminated = True
            raise SystemExit(TERMINATED)


def _requeue(*_: Any) -> None:
    """SLURM then sends SIGTERM to every rank, and later runs the same command again."""
    if is_first_process():
        job = os.environ["SLURM_JOB_ID"]
        if "SLURM_ARRAY_JOB_ID" in os.environ:  # one task's own id is also the whole array's
            job = f"{os.environ['SLURM_ARRAY_JOB_ID']}_{os.environ['SLURM_ARRAY_TASK_ID']}"
        subprocess.run(["scontrol", "requeue", job], check=False)
