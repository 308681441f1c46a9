"""What runs inside a worker process. It imports little, so that a new worker is soon deaf to Ctrl-C."""

import logging
import os
import shutil
import signal
import threading
from functools import lru_cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from zoo.evaluation.payloads import read_payload, write_payload


class NotCopied(Exception):
    """A player could not be pickled, or could not be rebuilt in a worker."""


def initialise(lifeline: Connection, folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it reaches every process of the terminal; the main one handles it
    logging.getLogger("zoo.sim.jit").disabled = True  # the main process says that kernels are being compiled
    threading.Thread(target=_exit_with_parent, args=(lifeline, folder), daemon=True).start()


def preload(city_file: Path, player_file: Path) -> None:
    _player(city_file, player_file)


def play(city_file: Path, player_file: Path, day_file: Path, seed: int, takes_notes: bool, result_file: Path) -> None:
    day = _day(day_file)
    played = _player(city_file, player_file)(day, seed, takes_notes)
    write_payload(result_file, played, city=_city(city_file), day=day)


_city = lru_cache(maxsize=1)(read_payload)
_day = lru_cache(maxsize=1)(read_payload)


@lru_cache(maxsize=16)
def _player(city_file: Path, player_file: Path) -> Any:
    try:
        return read_payload(player_file, city=_city(city_file))
    except Exception as error:  # unpickling imports the user's modules
        raise NotCopied(repr(error)) from error


def _exit_with_parent(lifeline: Connection, folder: Path) -> None:
    """Nothing is ever sent on the lifeline, so it becomes readable only when the main process is gone."""
    try:
        lifeline.poll(None)
    finally:  # on Windows, a closed pipe raises
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)
