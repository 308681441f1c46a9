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
from contextlib import ExitStack, contextmanager, suppress
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from threadpoolctl import threadpool_limits

from zoo.city import City, Day
from zoo.errors import ZooError
from zoo.evaluation.board import Board, Job, pickled

# Each process should have this much work ahead of it. A player's first job may spend as long on warming up.
WORTH_S = 2.0
# Jobs for each process that may be under way or waiting for their turn, which bounds the memory.
AHEAD = 4
PAUSE_S = 0.002
# Ctrl-C reaches every process of the terminal, and is for the main one to handle.
START = "import signal as s; s.signal(s.SIGINT, s.SIG_IGN); from zoo.evaluation.worker import main; main()"
THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

log = logging.getLogger(__name__)


class Player(Protocol):
    @property
    def may_travel(self) -> bool:
        """Whether a copy of it may play in a worker."""

    @property
    def needs_trial(self) -> bool:
        """Whether it runs the user's code, which must first show that it keeps no state."""

    @property
    def wants_notes(self) -> bool: ...

    def __call__(self, day: Day, seed: int, takes_notes: bool) -> Any:
        """Play. The result has `scores`, which are equal if the play was."""


def check_workers(workers: Any) -> None:
    if workers is not None and (type(workers) is not int or workers < 1):
        raise ZooError(f"workers must be a whole number from 1, or null for every core, not {workers!r}.")


def usable_cores() -> int:
    """Within the affinity mask, a container's quota and `OMP_NUM_THREADS`."""
    from loky import cpu_count

    threads = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return max(1, min(cpu_count(), int(threads))) if threads.isdecimal() else cpu_count()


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
        self._travels: dict[int, bool] = {}  # by player, once known
        self._offered: dict[int, Job] = {}  # by number, like the next
        self._played: dict[int, Any] = {}

    def __iter__(self) -> Iterator[tuple[Job, Any]]:
        if len(self._jobs) > 1:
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
        if first.number in self._offered and self._board.has(f"played{first.number}"):
            self._fetch(first)
        elif (own := next(filter(self._claim, open_jobs), None)) is not None:
            self._play(own)
        else:
            time.sleep(PAUSE_S)

    def _may_offer(self, number: int) -> bool:
        if number not in self._travels and not self._players[number].needs_trial:
            self._send(number, None, None)
        return self._travels.get(number, False)

    def _send(self, number: int, trial: Job | None, scores: Any) -> None:
        self._travels[number] = False
        with suppress(Exception):  # one that cannot be pickled plays here
            if self._players[number].may_travel:
                self._board.put(f"player{number}", (self._players[number], trial, scores), city=self._city)
                self._travels[number] = True

    def _offer(self, job: Job) -> None:
        self._post_day(job)
        self._offered[job.number] = job._replace(takes_notes=int(self._players[job.player].wants_notes))
        self._board.offer(self._offered[job.number])

    def _post_day(self, job: Job) -> None:
        if not self._board.has(f"day{job.day}"):
            self._board.put(f"day{job.day}", self._days[job.day])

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
        player, is_trial = self._players[job.player], bool(self._workers) and job.player not in self._travels
        before, started = self._state(player) if is_trial else None, time.perf_counter()
        played = self._played[job.number] = player(self._days[job.day], job.seed, player.wants_notes)
        seconds = time.perf_counter() - started
        if is_trial and before is not None and before == self._state(player):
            self._post_day(job)
            self._send(job.player, job, played.scores)
        elif is_trial:
            self._travels[job.player] = False
        is_first = job.number == 0 or self._jobs[job.number - 1].player != job.player
        self._hire(len(self._jobs) - job.number - 1, seconds - WORTH_S * is_first)

    def _state(self, player: Player) -> memoryview | None:
        with suppress(Exception):
            return pickled(player, city=self._city)
        return None

    def _hire(self, jobs_left: int, seconds_each: float) -> None:
        wanted = min(jobs_left, int(jobs_left * seconds_each / WORTH_S))
        if wanted > 1 and self._most is None:
            self._most = usable_cores()
        while 1 + len(self._workers) < min(wanted, self._most or 1):
            if not self._workers:
                folder = self.enter_context(TemporaryDirectory(prefix="dispatch-zoo-", ignore_cleanup_errors=True))
                self.callback(self._dismiss)
                self._board = Board(Path(folder))
                self._board.put("city", self._city)
            path = os.pathsep.join(str(Path(each).absolute()) for each in sys.path)
            variables = os.environ | dict.fromkeys(THREAD_LIMITS, "1") | {"PYTHONPATH": path}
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
