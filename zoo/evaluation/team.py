"""Share a comparison's jobs between this process and workers, with the results of playing them one by one.

This process always plays too, and starts a worker only once enough work is in sight, so a small job pays nothing. A
worker is a fresh interpreter on every platform: it inherits no threads and never imports the user's `__main__`.
"""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from threadpoolctl import threadpool_limits

from zoo.city import City, Day
from zoo.errors import ZooError
from zoo.evaluation.board import Board, Job

# Each process should have this much work ahead of it. A player's first job may spend as long on warming up.
WORTH_S = 2.0
# Jobs for each process that may be under way or waiting for their turn, which bounds the memory.
AHEAD = 4
PAUSE_S = 0.002
# Ctrl-C reaches every process of the terminal, and is for the main one to handle.
START = "import signal as s; s.signal(s.SIGINT, s.SIG_IGN); from zoo.evaluation.worker import main; main()"
WORKER_MARK = "ZOO_IS_WORKER"
THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

log = logging.getLogger(__name__)


class Player(Protocol):
    @property
    def may_travel(self) -> bool:
        """Whether a copy of it may play in a worker."""

    @property
    def runs_users_code(self) -> bool:
        """Such code may keep state, which copies would not share. So it travels only if `workers` is given."""

    @property
    def wants_notes(self) -> bool: ...

    def __call__(self, day: Day, seed: int, takes_notes: bool) -> Any: ...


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


def default_workers() -> int:
    """One for each core, as far as the available memory holds more processes of this one's size."""
    import psutil

    return min(usable_cores(), 1 + psutil.virtual_memory().available // psutil.Process().memory_info().rss)


class Team(ExitStack):
    """Iterate inside a `with` block for each job and its result, by player, then day, then seed."""

    def __init__(
        self, players: Sequence[Player], city: City, days: Sequence[Day], seeds: Sequence[int], workers: int | None
    ) -> None:
        super().__init__()
        check_workers(workers)
        self._players, self._city, self._days, self._most = players, city, days, workers
        self._jobs = [Job(n, *job) for n, job in enumerate(product(range(len(players)), range(len(days)), seeds))]
        self._workers: list[subprocess.Popen] = []
        self._travels = [x.may_travel and (workers is not None or not x.runs_users_code) for x in players]
        self._posted_players: set[int] = set()
        self._posted_days: set[int] = set()
        self._offered: dict[int, Job] = {}  # by number, like the next
        self._played: dict[int, Any] = {}

    def __iter__(self) -> Iterator[tuple[Job, Any]]:
        self.enter_context(_one_thread())
        for job in self._jobs:
            while job.number not in self._played:
                self._advance(self._jobs[job.number : job.number + AHEAD * (1 + len(self._workers))])
            yield job, self._played.pop(job.number)

    def _advance(self, ahead: list[Job]) -> None:
        """Offer the jobs ahead, then fetch the first if a worker has played it, or else play one here."""
        first, open_jobs = ahead[0], [job for job in ahead if job.number not in self._played]
        if any(worker.poll() is not None for worker in self._workers):
            log.warning("A worker process ended unexpectedly, perhaps for lack of memory. Going on without workers.")
            self._dismiss()
        for job in open_jobs if self._workers else ():
            if job.number not in self._offered and self._may_offer(job.player):
                self._offer(job)
        for day in self._posted_days - {job.day for job in open_jobs}:
            self._board.remove(f"day{day}")
            self._posted_days.remove(day)
        if first.number in self._offered and self._board.has(f"played{first.number}"):
            self._fetch(first)
        elif (own := next(filter(self._claim, open_jobs), None)) is not None:
            self._play(own)
        else:
            time.sleep(PAUSE_S)

    def _may_offer(self, number: int) -> bool:
        if self._travels[number] and number not in self._posted_players:
            try:
                self._board.put(f"player{number}", self._players[number], city=self._city)
                self._posted_players.add(number)
            except Exception:  # one that cannot be pickled plays here
                self._travels[number] = False
        return self._travels[number]

    def _offer(self, job: Job) -> None:
        if job.day not in self._posted_days:
            self._board.put(f"day{job.day}", self._days[job.day])
            self._posted_days.add(job.day)
        self._offered[job.number] = job._replace(takes_notes=int(self._players[job.player].wants_notes))
        self._board.offer(self._offered[job.number])

    def _claim(self, job: Job) -> bool:
        return job.number not in self._offered or self._board.claim(self._offered[job.number])

    def _fetch(self, job: Job) -> None:
        played = self._board.get(f"played{job.number}", city=self._city, day=self._days[job.day])
        self._board.remove(f"played{job.number}")
        if played is None:  # it failed there
            self._travels[job.player] = False
            self._play(job)
        else:
            self._played[job.number] = played

    def _play(self, job: Job) -> None:
        player, started = self._players[job.player], time.perf_counter()
        self._played[job.number] = player(self._days[job.day], job.seed, player.wants_notes)
        seconds, jobs_each = time.perf_counter() - started, len(self._jobs) // len(self._players)
        if self._travels[job.player]:
            earlier = job.number % jobs_each
            self._hire(jobs_each * sum(self._travels[job.player :]) - earlier - 1, seconds - WORTH_S * (earlier == 0))

    def _hire(self, jobs_left: int, seconds_each: float) -> None:
        wanted = min(jobs_left, int(jobs_left * seconds_each / WORTH_S))
        if wanted > 1 and self._most is None:
            self._most = default_workers()
        while 1 + len(self._workers) < min(wanted, self._most or 1):
            if not self._workers:
                folder = self.enter_context(TemporaryDirectory(prefix="dispatch-zoo-", ignore_cleanup_errors=True))
                self.callback(self._dismiss)
                self._board = Board(Path(folder))
                self._board.put("city", self._city)
            path = os.pathsep.join(str(Path(each).absolute()) for each in sys.path)
            variables = os.environ | dict.fromkeys(THREAD_LIMITS, "1") | {"PYTHONPATH": path, WORKER_MARK: "1"}
            command = [sys.executable, "-P", "-u", "-c", START, str(self._board.folder)]
            self._workers.append(subprocess.Popen(command, stdin=subprocess.PIPE, env=variables))

    def _dismiss(self) -> None:
        for worker in self._workers:
            worker.kill()
            worker.communicate()
        self._workers, self._offered, self._most = [], {}, 1


@contextmanager
def _one_thread() -> Iterator[None]:
    """As in a worker: a sum that is split over threads rounds differently."""
    with ExitStack() as stack:
        if (torch := sys.modules.get("torch")) is not None:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(threadpool_limits(1))
        yield
