"""Working across the processes of a distributed run."""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

Value = TypeVar("Value")
TERMINATED = 128 + signal.SIGTERM  # the exit code
GRACE_S = 5.0  # for a rank to stop by itself


def is_first_process() -> bool:
    """The one process that writes. Known from the launcher's variables, before Lightning is imported."""
    if "TORCHELASTIC_RUN_ID" in os.environ:  # torchrun numbers its ranks itself, inside SLURM too
        return os.environ["RANK"] == "0"
    # The processes that Lightning starts inherit RANK, which Kubeflow sets for each pod.
    return all(os.environ.get(name, "0") == "0" for name in ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID"))


@contextmanager
def exit_if_stuck() -> Iterator[None]:
    """Python runs no handler while it waits in native code, as for a rank that has gone. A thread then exits for it."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    has_ended = threading.Event()

    def watch() -> None:
        with receiver:
            while number := receiver.recv(1):
                if number[0] == signal.SIGTERM and not has_ended.wait(GRACE_S):
                    os._exit(TERMINATED)

    threading.Thread(target=watch, daemon=True).start()
    before = signal.set_wakeup_fd(sender.fileno())
    try:
        yield
    finally:
        has_ended.set()
        signal.set_wakeup_fd(before)
        sender.close()


def gather(value: Value) -> list[Value]:
    """Every rank's value, on every rank."""
    from torch import distributed

    if not distributed.is_available() or not distributed.is_initialized():
        return [value]
    values = [value] * distributed.get_world_size()
    distributed.all_gather_object(values, value)
    return values
