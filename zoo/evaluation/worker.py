"""A worker process: plays the jobs that it can claim, until the process that started it ends.

It reports no errors. What it cannot play it hands back, and the main process then meets the error itself.
"""

import os
import shutil
import sys
import threading
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from zoo.evaluation.board import Board, Job

PAUSE_S = 0.01


def main() -> None:
    board = Board(Path(sys.argv[1]))
    threading.Thread(target=_follow_parent, args=(board.folder,), daemon=True).start()
    city = board.get("city")
    players: dict[int, Any] = {}
    day_of = lru_cache(maxsize=1)(lambda number: board.get(f"day{number}"))

    def play(job: Job) -> None:
        try:
            day = day_of(job.day)
            played = players[job.player](day, job.seed, bool(job.takes_notes))
            board.put(f"played{job.number}", played, city=city, day=day)
        except Exception:
            board.put(f"played{job.number}", None)

    while True:
        job = next((job for job in board.offers() if players.get(job.player, True)), None)
        if job is None:
            time.sleep(PAUSE_S)
        elif job.player not in players:  # before any claim, so that nobody waits for its imports
            players[job.player] = None  # one that does not load here is left to the main process
            with suppress(Exception):
                players[job.player] = board.get(f"player{job.player}", city=city)
        elif board.claim(job):
            play(job)


def _follow_parent(folder: Path) -> None:
    """Nothing is ever written to this input, which closes if the main process is killed."""
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)
