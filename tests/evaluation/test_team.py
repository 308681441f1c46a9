"""Workers change nothing but the time. Here one is always hired, and the main process leaves it what it can play."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import zoo
from tests.pooling.towns import random_day, street
from zoo.evaluation import team
from zoo.evaluation.board import Board
from zoo.evaluation.compare import compare
from zoo.evaluation.dataset import Dataset
from zoo.evaluation.report import Report
from zoo.rules.hailing import HighestPrice, TVal
from zoo.rules.pooling import TimePriced
from zoo.sim.hailing.policy import FirstCome

CITY = street()
DAYS = [random_day(np.random.default_rng(seed), CITY, 600, 0, 1440) for seed in range(2)]
HAILING = zoo.load_scenario("hailing", resolution=9, vehicles=5, period_min=120)
POOLING = zoo.load_scenario("pooling", vehicles=4, start_minute=100, minutes=20, span_minutes=40)
SCRIPT = """
import os, sys, time, zoo
from tests.evaluation.test_team import CITY, DAYS, HAILING, compare, team

class Waits(zoo.HailingPolicy):
    def score(self, observation, rng):
        if os.getpid() != MAIN:
            print(sys.argv[1], flush=True)
            time.sleep(60)
        time.sleep(0.01)
        return observation.price

MAIN = os.getpid()
print("started", flush=True)
try:
    compare({"own": Waits()}, HAILING, CITY, DAYS, range(1000), workers=2)
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.fixture
def fetched(monkeypatch):
    """The players of the jobs that came back from a worker."""
    players, fetch = [], team.Team._fetch
    monkeypatch.setattr(team, "WORTH_S", 1e-9)
    monkeypatch.setattr(Board, "claim", lambda *_: False)
    monkeypatch.setattr(team.Team, "_fetch", lambda self, job: players.append(job.player) or fetch(self, job))
    return players


def everything(policies, scenario, workers):
    heard, report = [], Report(policies, scenario, Dataset(CITY, [], [], DAYS, {}))

    def listen(name, episode, outcome):
        heard.append((name, episode, outcome.orders.minute, outcome.vehicle, outcome.dropoff_min))

    results = compare(policies, scenario, CITY, DAYS, range(3), [listen], report.recorders, workers)
    scores = {name: {k: x for k, x in own.items() if not k.endswith("_ms")} for name, own in results.policies.items()}
    kept = [getattr(x, "_steps", None) or [seen.idle for seen in x._seen.values()] for x in report.recorders.values()]
    return scores, results.paired, heard, kept


def test_hailing_results_listeners_and_recorders_are_the_same(fetched):
    class Mine(zoo.HailingPolicy):
        def score(self, observation, rng):
            return rng.random(len(observation.price))

    policies = {"a": FirstCome(), "b": TVal(np.random.default_rng(0).random((13, 12)), 0.9), "c": Mine()}
    np.testing.assert_equal(everything(policies, HAILING, 2), everything(policies, HAILING, 1))
    assert set(fetched) == {0, 1, 2}


def test_pooling_too_when_the_recorder_fills_midway(fetched, monkeypatch):
    monkeypatch.setattr("zoo.evaluation.report.values.MOST_MATCHES", 20)
    shared, alone = (everything({"a": TimePriced()}, POOLING, workers) for workers in (2, 1))
    np.testing.assert_equal(shared, alone)
    assert len(fetched) == 5 and 20 <= sum(map(len, shared[3][0])) < 25


def test_what_cannot_be_copied_faithfully_plays_in_the_main_process(fetched):
    class Counts(HighestPrice):
        calls = 0

        def score(self, observation, rng):
            self.calls += 1
            return observation.price

    class Locked(HighestPrice):
        lock = threading.Lock()

    policies, steps = {"rule": FirstCome(), "counts": Counts(), "locked": Locked(), "watched": FirstCome()}, []
    compare(policies, HAILING, CITY, DAYS, range(3), recorders={"watched": lambda *step: steps.append(1)}, workers=2)
    assert set(fetched) == {0} and policies["counts"].calls == len(steps) == 2 * 3 * 12


def test_a_worker_declines_a_policy_that_plays_differently_there(fetched, monkeypatch):
    class ReadsAModule(zoo.HailingPolicy):
        def score(self, observation, rng):
            return getattr(zoo.errors, "sign", 1) * observation.price

    def claim(self, job):
        """Leave the jobs open until the worker has passed them over for the next player's."""
        return job.player == 1 and self.has("played7") and real_claim(self, job)

    monkeypatch.undo()
    real_claim, policies = Board.claim, {"a": FirstCome(), "b": ReadsAModule(), "c": FirstCome()}
    monkeypatch.setattr(zoo.errors, "sign", -1, raising=False)
    monkeypatch.setattr(team, "WORTH_S", 1e-9)
    monkeypatch.setattr(Board, "claim", claim)
    shared, alone = (compare(policies, HAILING, CITY, DAYS[:1], range(3), workers=n) for n in (2, 1))
    assert shared.paired == alone.paired


def test_an_error_in_a_worker_is_the_same_short_error(fetched):
    class FailsLater(zoo.HailingPolicy):
        def score(self, observation, rng):
            return observation.price * (np.nan if observation.price.max() > 1e6 else 1)

    days = [DAYS[0], DAYS[1].select(np.arange(600))]
    days[1].price[:] = 1e7
    with pytest.raises(zoo.ZooError, match=r"^FailsLater\.score must give one number"):
        compare({"a": FailsLater()}, HAILING, CITY, days, range(3), workers=2)
    assert len(fetched) == 2


def test_a_killed_worker_costs_no_results(fetched, caplog):
    main = os.getpid()

    class Dies(HighestPrice):
        def score(self, observation, rng):
            return observation.price if os.getpid() == main else os._exit(1)

    results = compare({"a": Dies(), "b": HighestPrice()}, HAILING, CITY, DAYS, range(3), workers=2)
    assert results.policies["a"]["income"] == results.policies["b"]["income"] and "without workers" in caplog.text


@pytest.mark.skipif(os.name != "posix", reason="signals a process group")
@pytest.mark.parametrize(("stop", "last_words"), [("ctrl-c", "interrupted\n"), ("kill", "")])
def test_a_script_without_a_guard_runs_once_and_leaves_nothing_behind(tmp_path, stop, last_words):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    variables = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, script], env=variables, start_new_session=True, **pipes) as run:
        assert run.stdout.readline() == "started\n"
        folder = Path(run.stdout.readline().strip())
        assert folder.parent == tmp_path and folder.is_dir()
        os.killpg(run.pid, signal.SIGINT) if stop == "ctrl-c" else run.kill()
        assert run.stdout.read() == last_words  # which ends only once the worker has
    assert not folder.exists()


def test_a_small_job_starts_no_process(monkeypatch):
    monkeypatch.setattr(team, "WORTH_S", 600)
    monkeypatch.delattr(subprocess, "Popen")
    assert compare({"a": FirstCome()}, HAILING, CITY, DAYS, range(3), workers=8).seeds == [0, 1, 2]


def test_the_default_keeps_within_omp_num_threads(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 8)
    for threads, cores in {"1": 1, "4,2": 4, "64": 8, "": 8}.items():
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        assert team.usable_cores() == cores


@pytest.mark.parametrize("workers", [0, -1, 1.5, "all", True])
def test_bad_numbers_of_workers(workers):
    with pytest.raises(zoo.ZooError, match="workers must be"):
        zoo.evaluate(["first_come"], workers=workers)
