"""The one runner of sweeps and studies. Hydra's launchers place the jobs: here in turn, side by side, or on SLURM."""

import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn
from unittest.mock import patch

import hydra
import psutil
from omegaconf import DictConfig

from zoo.errors import ZooError
from zoo.settings.arguments import as_arguments, key_of
from zoo.training.ranks import TERMINATED

# Hydra itself writes no file and prints nothing.
QUIET = ("hydra.output_subdir=null", "hydra/job_logging=none", "hydra/hydra_logging=none", "hydra.sweep.subdir=''")


@dataclass(frozen=True)
class Job:
    """Both functions are pickled if the job runs elsewhere. `work` continues what an earlier attempt left."""

    label: str
    work: Callable[[], object]
    is_done: Callable[[], bool]


def split_launcher(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The arguments that choose and set the launcher, and the others."""
    launcher = [x for x in arguments if key_of(x) == "hydra/launcher" or key_of(x).startswith("hydra.launcher.")]
    return launcher, [argument for argument in arguments if argument not in launcher]


def side_by_side(count: int, launcher: list[str]) -> list[str]:
    if count > 1 and launcher:
        raise ZooError("study.jobs chooses a launcher itself. Give either it or hydra/launcher.")
    return ["hydra/launcher=joblib", f"hydra.launcher.n_jobs={count}"] if count > 1 else launcher


def run_jobs(jobs: Sequence[Job], launcher: Sequence[str], root: Path) -> list[str]:
    """Run those that are not done, and say why each one failed. A job that fails does not stop the others."""
    jobs = [job for job in jobs if not job.is_done()]
    if not jobs:
        return []
    root.mkdir(parents=True, exist_ok=True)
    logs = Path(tempfile.mkdtemp(prefix=".launch-", dir=root)).absolute()

    def run_job(config: DictConfig) -> None:
        job = jobs[config.job]
        print(f"Run {config.job + 1} of {len(jobs)}: {job.label}", flush=True)
        try:
            if not job.is_done():  # a cluster may start a job again
                job.work()
        except Exception as error:  # such as a GPU out of memory
            (logs / f"{config.job}.error").write_text(str(error), encoding="utf-8")

    try:
        overrides = [f"+job=range({len(jobs)})", *as_arguments({"hydra.sweep.dir": logs}), *QUIET, *launcher]
        with _stopping_together():
            _multirun(run_job, overrides)
        errors = {int(file.stem): file.read_text(encoding="utf-8") for file in logs.glob("*.error")}
    except (SystemExit, KeyboardInterrupt):
        print(f"Stopped. Continue with the same command and out={root}", flush=True)
        raise
    finally:
        if not any(logs.glob(".submitit/*")):  # those are the jobs' own logs
            shutil.rmtree(logs)
    failed = [number for number, job in enumerate(jobs) if number in errors or not job.is_done()]
    return [f"{jobs[number].label}: {errors.get(number, 'it did not finish.')}" for number in failed]


@contextmanager
def _stopping_together() -> Iterator[None]:
    """SIGTERM reaches this process alone. It unwinds the launcher, and then ends what that has left running."""
    if threading.current_thread() is not threading.main_thread():  # which alone gets signals
        yield
        return

    def stop(*_: object) -> NoReturn:
        signal.signal(signal.SIGTERM, lambda *_: None)  # a second signal must not break off the clean-up
        raise SystemExit(TERMINATED)

    others = set(psutil.Process().children(recursive=True))
    before = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    except SystemExit:
        for process in set(psutil.Process().children(recursive=True)) - others:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
        raise
    finally:
        signal.signal(signal.SIGTERM, before or signal.SIG_DFL)


def _multirun(task: Callable[[DictConfig], None], overrides: list[str]) -> None:
    """Hydra's only public way to a launcher reads `sys.argv`, and exits on an error unless it is told to raise it."""
    with (
        patch.object(sys, "argv", [sys.argv[0], "--multirun", *overrides]),
        patch.dict(os.environ, HYDRA_FULL_ERROR="1"),
    ):
        try:
            hydra.main(config_path=None, version_base="1.3")(task)()
        except Exception as error:
            cause = " ".join(str(error).strip().partition("\n\n")[0].split())[:400]
            is_missing = "Could not find 'hydra/launcher/submitit" in cause
            advice = " Install it with `pip install 'dispatch-zoo[slurm]'`." * is_missing
            raise ZooError(f"The launcher failed: {cause}{advice}") from None
