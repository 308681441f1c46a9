"""A pool of worker processes that play jobs, on loky.

A worker is a fresh interpreter on every platform: it inherits no threads and never imports the user's `__main__`.
"""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from multiprocessing import Pipe
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from zoo.city import City, Day
from zoo.evaluation import worker
from zoo.evaluation.cores import WORKER_MARK
from zoo.evaluation.payloads import read_payload, write_payload

THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
WORKER_VARIABLES = dict.fromkeys(THREAD_LIMITS, "1") | {
    WORKER_MARK: "1",
    "PYTHONUNBUFFERED": "1",  # workers are killed at the end, which would lose what a policy printed
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # loky would take the import of torch for a leak, and restart the worker
}


@contextmanager
def worker_processes(size: int) -> Iterator[tuple[Executor, Path]]:
    """Processes of one thread each, and a folder for their payloads. Both go when this process does."""
    from loky import ProcessPoolExecutor
    from loky.backend import get_context

    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="dispatch-zoo-", ignore_cleanup_errors=True)))
        lifeline, _ = (stack.enter_context(end) for end in Pipe(duplex=False))
        executor = ProcessPoolExecutor(
            size,
            context=get_context("loky"),
            initializer=worker.initialise,
            initargs=(lifeline, folder),
            env=WORKER_VARIABLES,
        )
        stack.callback(executor.shutdown, kill_workers=True)
        yield executor, folder


class Job(NamedTuple):
    """One player on one day under one seed."""

    number: int
    player: int
    day: int
    seed: int


class WorkerPool:
    """Players and days are sent once each. `submitted` holds the jobs whose results have not been collected."""

    def __init__(self, size: int, players: Sequence[Any], city: City, days: Sequence[Day]) -> None:
        self.size, self._players, self._city, self._days = size, players, city, days
        self.submitted: dict[Job, Future] = {}
        self._preloads: dict[int, list[Future]] = {}  # by player
        self._sent_days: set[int] = set()
        with ExitStack() as stack:
            self._executor, self._folder = stack.enter_context(worker_processes(size))
            write_payload(self._file("city"), city)
            self.close = stack.pop_all().close

    @property
    def unfinished(self) -> int:
        return sum(not future.done() for future in self.submitted.values())

    def has_loaded(self, player: int) -> bool:
        """The first call sends the player, whose imports can take a worker seconds. May raise `NotCopied`."""
        if player not in self._preloads:
            files = self._file("city"), self._file("player", player)
            try:
                write_payload(files[1], self._players[player], city=self._city)
            except Exception as error:  # pickling runs the user's code
                raise worker.NotCopied(repr(error)) from error
            self._preloads[player] = [self._executor.submit(worker.preload, *files) for _ in range(self.size)]
        finished = [future.result() for future in self._preloads[player] if future.done()]
        return len(finished) > 0

    def submit(self, job: Job, takes_notes: bool) -> None:
        """Its player must have been sent."""
        if job.day not in self._sent_days:
            write_payload(self._file("day", job.day), self._days[job.day])
            self._sent_days.add(job.day)
        inputs = self._file("city"), self._file("player", job.player), self._file("day", job.day)
        result_file = self._file("result", job.number)
        self.submitted[job] = self._executor.submit(worker.play, *inputs, job.seed, takes_notes, result_file)

    def collect(self, job: Job) -> Any:
        """Wait for a job's result, or raise its error with the worker's traceback as the cause."""
        self.submitted.pop(job).result()
        file = self._file("result", job.number)
        played = read_payload(file, city=self._city, day=self._days[job.day])
        file.unlink()
        return played

    def keep_only_days(self, days: Collection[int]) -> None:
        for day in self._sent_days.difference(days):
            self._file("day", day).unlink()
            self._sent_days.remove(day)

    def _file(self, kind: str, number: int = 0) -> Path:
        return self._folder / f"{kind}-{number}.pickle"
