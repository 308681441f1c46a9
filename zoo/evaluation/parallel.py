"""Share a comparison's jobs between this process and a pool of workers, with the results of playing them one by one.

This process always plays too, and starts the pool only once enough work is in sight, so a small job pays nothing.
"""

import logging
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import product
from typing import Any, Protocol

from zoo.city import City, Day
from zoo.evaluation.cores import check_workers, most_processes, one_thread
from zoo.evaluation.pool import Job, WorkerPool
from zoo.evaluation.worker import NotCopied

# Each process should have this much work ahead of it. A player's first job may spend as long on warming up.
WORTH_S = 2.0
# Jobs for each process that may be under way or waiting for their turn, which bounds the memory.
AHEAD = 4
# Unfinished jobs for each worker, so that it has a next one while this process is playing.
QUEUED = 3

log = logging.getLogger(__name__)


class Player(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def can_be_copied(self) -> bool:
        """Whether a copy of it may play in a worker."""

    @property
    def runs_users_code(self) -> bool:
        """Such code may keep state, which copies would not share. So it is copied only if `workers` is given."""

    @property
    def wants_notes(self) -> bool: ...

    def __call__(self, day: Day, seed: int, takes_notes: bool) -> Any: ...


class JobRunner(ExitStack):
    """Iterate inside a `with` block for each job and its result, by player, then day, then seed."""

    def __init__(
        self, players: Sequence[Player], city: City, days: Sequence[Day], seeds: Sequence[int], workers: int | None
    ) -> None:
        super().__init__()
        check_workers(workers)
        self._players, self._city, self._days, self._workers = players, city, days, workers
        self._jobs = [Job(n, *job) for n, job in enumerate(product(range(len(players)), range(len(days)), seeds))]
        self._is_shared = [x.can_be_copied and (workers is not None or not x.runs_users_code) for x in players]
        self._pool: WorkerPool | None = None
        self._played: dict[Job, Any] = {}  # and waiting for their turn
        self._job_s = 0.0  # of the last one that was played here

    def __iter__(self) -> Iterator[tuple[Job, Any]]:
        self.enter_context(one_thread())
        self.callback(self._stop_pool)
        for job in self._jobs:
            while job not in self._played:
                try:
                    self._advance(job)
                except BrokenExecutor:
                    if self._pool is None:  # a policy's own pool
                        raise
                    self._go_on_alone("A worker process ended unexpectedly, perhaps for lack of memory.")
            yield job, self._played.pop(job)

    def _advance(self, first: Job) -> None:
        """Keep the workers supplied. Then collect `first` if it is ready, or else play a job here, or else wait."""
        if (pool := self._pool) is None:
            self._play_here(first)
            return
        ahead = self._jobs[first.number : first.number + AHEAD * (1 + pool.size)]
        pool.keep_only_days({job.day for job in ahead})
        unstarted = [job for job in ahead if job not in self._played and job not in pool.submitted]
        self._supply(pool, unstarted, beyond=len(self._jobs) - 1 - ahead[-1].number)
        own = next((job for job in unstarted if job not in pool.submitted), None)
        is_ready = first in pool.submitted and pool.submitted[first].done()
        if own is not None and not is_ready:
            self._play_here(own)
        else:
            with self._unshared_if_not_copied(first.player):
                self._played[first] = pool.collect(first)

    def _supply(self, pool: WorkerPool, unstarted: list[Job], beyond: int) -> None:
        """A submitted job cannot be taken back, so near the end the workers get only their share of what is left."""
        unfinished = pool.unfinished
        share = (unfinished + len(unstarted) + beyond) * pool.size // (pool.size + 1)
        room = min(QUEUED * pool.size, share) - unfinished
        for job in unstarted:
            if self._is_shared[job.player]:
                with self._unshared_if_not_copied(job.player):
                    # A short job is done here sooner than a worker has finished its imports.
                    if (pool.has_loaded(job.player) or self._job_s > WORTH_S) and room > 0:
                        pool.submit(job, self._players[job.player].wants_notes)
                        room -= 1

    def _play_here(self, job: Job) -> None:
        player, started = self._players[job.player], time.perf_counter()
        self._played[job] = player(self._days[job.day], job.seed, player.wants_notes)
        self._job_s = time.perf_counter() - started
        if self._is_shared[job.player]:
            jobs_each = len(self._jobs) // len(self._players)
            earlier = job.number % jobs_each
            jobs_left = jobs_each * sum(self._is_shared[job.player :]) - earlier - 1
            seconds_each = self._job_s - WORTH_S if earlier == 0 else self._job_s
            self._grow_pool(processes=min(jobs_left, int(jobs_left * seconds_each / WORTH_S)))

    def _grow_pool(self, processes: int) -> None:
        """A pool has a fixed size, so it is replaced only by one that is at least twice as large."""
        if processes < 2:
            return
        size = min(processes, self._most_processes) - 1
        if size >= (2 * self._pool.size if self._pool else 1):
            self._stop_pool()
            try:
                self._pool = WorkerPool(size, self._players, self._city, self._days)
            except OSError as error:  # as in a sandbox without shared memory
                self._go_on_alone(f"Worker processes cannot start here ({error}).")

    @cached_property
    def _most_processes(self) -> int:
        return most_processes(self._workers)

    @contextmanager
    def _unshared_if_not_copied(self, player: int) -> Iterator[None]:
        try:
            yield
        except NotCopied as error:
            if self._is_shared[player]:
                log.warning("%s cannot be copied to a worker, so it plays here: %s", self._players[player].name, error)
            self._is_shared[player] = False

    def _go_on_alone(self, cause: str) -> None:
        log.warning("%s Going on without workers.", cause)
        self._stop_pool()
        self._is_shared = [False] * len(self._players)

    def _stop_pool(self) -> None:
        if self._pool is not None:
            self._pool.close()
            self._pool = None
