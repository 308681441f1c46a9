"""How many processes a comparison may use, and the single thread that each plays on."""

import multiprocessing
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from zoo.errors import ZooError

WORKER_MARK = "ZOO_IS_WORKER"
OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def check_workers(workers: Any) -> None:
    if workers is not None and (type(workers) is not int or workers < 1):
        raise ZooError(f"workers must be a whole number from 1, or null for every core, not {workers!r}.")
    if WORKER_MARK in os.environ:  # it is importing a user's module, whose comparison the main process already runs
        raise ZooError("A worker process cannot start a comparison of its own.")


def usable_cores() -> int:
    """Within the affinity mask, a container's quota and `OMP_NUM_THREADS`."""
    from loky import cpu_count

    threads = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return max(1, min(cpu_count(), int(threads))) if threads.isdecimal() else cpu_count()


def most_processes(workers: int | None) -> int:
    """By default one for each core, as far as the available memory holds more processes of this one's size."""
    import psutil

    if multiprocessing.current_process().daemon:  # as in a `multiprocessing.Pool`, where Python allows no children
        return 1
    if workers:
        return workers
    size = psutil.Process().memory_info().rss
    room = min([size + psutil.virtual_memory().available, *memory_limits()])
    return max(1, min(usable_cores(), room // size))


def memory_limits() -> Iterator[int]:
    """The bytes that a container or a cluster's job may use, of which psutil knows nothing: Linux's cgroups 1 and 2."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else []:
        _, controller, group = line.split(":", 2)
        for folder in (Path(group), *Path(group).parents):
            file = (
                GROUPS
                / controller
                / folder.relative_to("/")
                / ("memory.limit_in_bytes" if controller else "memory.max")
            )
            if file.exists() and (limit := file.read_text().strip()).isdecimal():
                yield int(limit)


@contextmanager
def one_thread() -> Iterator[None]:
    """As in a worker: a sum that is split over threads rounds differently."""
    with ExitStack() as stack:
        if (torch := sys.modules.get("torch")) is not None:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(threadpool_limits(1))
        yield
