"""Signals, requeues and launchers' variables."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
from lightning.pytorch.plugins.environments import SLURMEnvironment

from tests.training.probe import PROBED
from zoo.cli.main import main
from zoo.training.ranks import is_first_process

ROOT = Path(__file__).parents[2]


def weights(run):
    return (run / "model/weights.safetensors").read_bytes()


def test_sigterm_to_both_ranks_ends_them_and_the_same_command_continues():
    done = subprocess.run([sys.executable, "-m", "benchmarks.sigterms", "2"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0 and "unbroken run's: True" in done.stdout, done.stderr


def test_a_rank_that_is_stuck_in_native_code_still_exits():
    script = """if True:
        import hashlib, os, signal, threading
        from zoo.training import ranks
        ranks.GRACE_S = 0.1
        signal.signal(signal.SIGTERM, lambda *_: os._exit(7))
        with ranks.exit_if_stuck():
            threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGTERM]).start()
            hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)"""
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, timeout=30).returncode == 143


def test_a_requeued_job_finds_its_folder_and_ends_as_an_unbroken_one(tiny_run, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PROBE_FOLDER", str(tmp_path))
    command = ["train", *tiny_run, "trainer.max_epochs=3", PROBED]
    assert main([*command, "out=unbroken"]) == 0

    # As SLURM does, the mock ends the job that it requeues.
    (scontrol := tmp_path / "scontrol").write_text('#!/bin/sh\necho "$@" > asked\nkill -TERM $PPID\n')
    scontrol.chmod(0o755)
    job = {"JOB_ID": "41", "JOB_NAME": "zoo", "NTASKS": "1", "PROCID": "0", "LOCALID": "0", "NODEID": "0"}
    for name, value in job.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PROBE_SIGNAL", "SIGUSR1")
    handler = signal.getsignal(signal.SIGTERM)
    with pytest.raises(SystemExit) as stop:
        main(command)
    (run,) = Path("outputs").iterdir()
    assert stop.value.code == 143 and Path("asked").read_text() == "requeue 41\n" and not (run / "model").exists()
    assert signal.getsignal(signal.SIGTERM) == handler
    two_epochs = (run / "metrics.csv").read_text()

    monkeypatch.delenv("PROBE_SIGNAL")
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    assert main(command) == 0 and list(Path("outputs").iterdir()) == [run]
    assert (run / "metrics.csv").read_text().startswith(two_epochs) and weights(run) == weights(Path("unbroken"))
    assert main(command) == 0 and "has finished" in capsys.readouterr().out


@pytest.mark.parametrize("budget", ["trainer.max_steps=-1", "trainer.max_steps=8"])
def test_only_the_same_settings_continue_an_unfinished_folder(budget, tiny_run, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PROBE_FOLDER", str(tmp_path))
    command = ["train", *tiny_run, "trainer.max_epochs=3", budget, PROBED]
    assert main([*command, f"out={tmp_path}/unbroken"]) == 0
    assert main([*command, f"out={tmp_path}/unbroken"]) == 1 and "already exists" in capsys.readouterr().err
    command.append(f"out={tmp_path}/run")
    monkeypatch.setenv("PROBE_SIGNAL", "SIGINT")
    assert main(command) == 130
    monkeypatch.delenv("PROBE_SIGNAL")
    assert main([*command, "seed=1"]) == 1 and "already exists" in capsys.readouterr().err
    assert main(command) == 0 and weights(tmp_path / "run") == weights(tmp_path / "unbroken")


@pytest.mark.parametrize(
    ("variables", "writes"),
    [
        ("", True),
        ("RANK=0", True),
        ("RANK=0 LOCAL_RANK=1", False),  # started by Lightning inside Kubeflow's first pod
        ("RANK=1", False),
        ("SLURM_PROCID=1", False),
        ("NODE_RANK=1 LOCAL_RANK=0", False),
        ("TORCHELASTIC_RUN_ID=a RANK=0 LOCAL_RANK=0 SLURM_PROCID=1", True),
        ("TORCHELASTIC_RUN_ID=a RANK=2 LOCAL_RANK=0 SLURM_PROCID=0", False),
    ],
)
def test_one_process_writes(variables, writes, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(pair.split("=") for pair in variables.split()))
    assert is_first_process() == writes


def test_workers_limits_the_test_days_and_may_change_on_resuming(tiny_run, tmp_path, monkeypatch):
    monkeypatch.setenv("PROBE_FOLDER", str(tmp_path))
    monkeypatch.setenv("PROBE_SIGNAL", "SIGINT")
    assert main(["train", *tiny_run, "trainer.max_epochs=3", "episodes=1", "workers=2", PROBED, f"out={tmp_path}/run"])
    monkeypatch.delenv("PROBE_SIGNAL")
    monkeypatch.setattr("zoo.evaluation.report.Report.write", lambda *_: None)
    with patch("zoo.evaluation.parallel.check_workers") as check_workers:
        assert main(["train", f"resume={tmp_path}/run", "workers=1"]) == 0
    check_workers.assert_called_with(1)


def test_lightning_accepts_the_manuals_slurm_script(monkeypatch):
    script = re.search(r"#!/bin/bash\n.*?```", (Path(__file__).parents[2] / "docs/training.md").read_text(), re.S)[0]
    given = {name: int(value) for name, value in re.findall(r"([a-z][\w.-]+)=(\d+)\s", script)}
    tasks = {"NNODES": given["nodes"], "NTASKS_PER_NODE": given["ntasks-per-node"]}
    for name, value in (tasks | {"NTASKS": given["nodes"] * given["ntasks-per-node"], "JOB_NAME": "zoo"}).items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    SLURMEnvironment().validate_settings(given["trainer.devices"], given["trainer.num_nodes"])
    assert given["gpus-per-node"] == given["trainer.devices"]
