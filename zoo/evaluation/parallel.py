"""Share a comparison's jobs between this process and a pool of workers, with the results of playing them one by one.

This process always plays too, and starts the pool only once enough work is in sight, so a small job pays nothing.
"""

import logging
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import compress, product
from typing import Any, Protocol, Self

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
    """Inside a `with` block, `add` players and iterate for each job and its result, by player, then day, then seed.

    More players may then be added, whom the same workers play. `later_jobs` is about how many jobs those will bring.
    """

    def __init__(self, city: City, days: Sequence[Day], workers: int | None, later_jobs: int = 0) -> None:
        super().__init__()
        check_workers(workers)
        self._city, self._days, self._workers, self._later_jobs = city, days, workers, later_jobs
        self._players: list[Player] = []
        self._is_shared: list[bool] = []  # by player, like the next
        self._job_numbers: list[range] = []
        self._jobs: list[Job] = []
        self._yielded, self._is_alone = 0, False
        self._pool: WorkerPool | None = None
        self._played: dict[Job, Any] = {}  # and waiting for their turn
        self._job_s = 0.0  # of the last one that was played here

    def __enter__(self) -> Self:
        self.enter_context(one_thread())
        self.callback(self._stop_pool)
        return self

    def add(self, player: Player, days: Sequence[int], seeds: Sequence[int]) -> None:
        """`days` are positions among the runner's."""
        first, is_allowed = len(self._jobs), self._workers is not None or not player.runs_users_code
        self._jobs += [Job(n, len(self._players), *job) for n, job in enumerate(product(days, seeds), first)]
        self._job_numbers.append(range(first, len(self._jobs)))
        self._is_shared.append(player.can_be_copied and is_allowed and not self._is_alone)
        self._players.append(player)

    def __iter__(self) -> Iterator[tuple[Job, Any]]:
        for job in self._jobs[self._yielded :]:
            while job not in self._played:
                try:
                    self._advance(job)
                except BrokenExecutor:
                    if self._pool is None:  # a policy's own pool
                        raise
                    self._go_on_alone("A worker process ended unexpectedly, perhaps for lack of memory.")
            self._yielded += 1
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
            earlier = job.number - self._job_numbers[job.player].start
            shared = compress(self._job_numbers[job.player :], self._is_shared[job.player :])
            jobs_left = sum(map(len, shared)) - earlier - 1 + self._later_jobs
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
        self._is_shared, self._is_alone = [False] * len(self._players), True

    def _stop_pool(self) -> None:
        if self._pool is not None:
            self._pool.close()
            self._pool = None
