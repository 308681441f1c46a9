"""Workers change nothing but the time. Here one is always hired, and the main process leaves it what it can play."""

import os
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import zoo
from tests.pooling.towns import random_day, street
from zoo.data.dataset import Dataset
from zoo.evaluation import team
from zoo.evaluation.board import Board
from zoo.evaluation.compare import compare
from zoo.evaluation.report import Report
from zoo.rules.hailing import HighestPrice, TVal
from zoo.rules.pooling import TimePriced
from zoo.sim.hailing.policy import FirstCome

CITY = street()
DAYS = [random_day(np.random.default_rng(seed), CITY, 600, 0, 1440) for seed in range(2)]
HAILING = zoo.load_scenario("hailing", resolution=9, vehicles=5, period_min=120)
POOLING = zoo.load_scenario("pooling", vehicles=4, start_minute=100, minutes=20, span_minutes=40)
SCRIPT = """
import os, signal, sys, time, zoo
from tests.evaluation.test_team import CITY, DAYS, HAILING, compare, team

class Waits(zoo.HailingPolicy):
    def score(self, observation, rng):
        if os.getpid() != MAIN:
            print(sys.argv[1], flush=True)
            time.sleep(60)
        time.sleep(0.01)
        return observation.price

MAIN = os.getpid()
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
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


def test_what_cannot_be_copied_plays_in_the_main_process(fetched):
    class Locked(HighestPrice):
        lock = threading.Lock()

    policies, steps = {"rule": FirstCome(), "locked": Locked(), "watched": FirstCome()}, []
    compare(policies, HAILING, CITY, DAYS, range(3), recorders={"watched": lambda *step: steps.append(1)}, workers=2)
    assert set(fetched) == {0} and len(steps) == 2 * 3 * 12


def test_by_default_a_policy_that_keeps_state_gives_the_results_of_one_process(fetched, monkeypatch):
    class Peak(zoo.HailingPolicy):
        top = 0.0

        def score(self, observation, rng):
            self.top = max(self.top, observation.price.max(initial=0))
            return np.where(observation.price > 0.1 * self.top, observation.price, -np.inf)

    monkeypatch.setattr(team, "default_workers", lambda: 2)
    days = [replace(DAYS[0], price=DAYS[0].price * factor) for factor in (3, 1, 60, 1)]
    shared, alone = (
        compare({"rule": FirstCome(), "own": Peak()}, HAILING, CITY, days, range(2), workers=n) for n in (None, 1)
    )
    assert shared.samples["own"]["income"] == alone.samples["own"]["income"] and set(fetched) == {0}


def test_by_default_a_custom_reward_starts_no_process(fetched, monkeypatch):
    monkeypatch.setattr(team, "default_workers", lambda: 2)
    monkeypatch.delattr(subprocess, "Popen")
    scenario = replace(POOLING, reward=lambda pairs, observation: pairs.reward)
    assert compare({"a": TimePriced()}, scenario, CITY, DAYS, range(2)).seeds == [0, 1]


def test_a_day_leaves_the_folder_once_its_jobs_are_done(fetched, monkeypatch):
    posted, offer = [], Board.offer
    monkeypatch.setattr(
        Board, "offer", lambda self, job: posted.append([*self.folder.glob("day*")]) or offer(self, job)
    )
    policies = {"a": FirstCome(), "b": HighestPrice()}
    shared, alone = (compare(policies, HAILING, CITY, DAYS * 10, range(2), workers=n) for n in (2, 1))
    assert shared.paired == alone.paired and len(fetched) == 2 * 20 * 2 - 1
    assert 1 < max(map(len, posted)) <= team.AHEAD + 2


def test_a_worker_refuses_to_start_a_comparison(monkeypatch, tmp_path):
    monkeypatch.setenv(team.WORKER_MARK, "1")
    with pytest.raises(zoo.ZooError, match="worker process cannot start"):
        zoo.evaluate(["first_come"], out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_error_in_a_worker_is_the_same_short_error(fetched):
    class FailsLater(zoo.HailingPolicy):
        def score(self, observation, rng):
            return observation.price * (np.nan if observation.price.max() > 1e6 else 1)

    days = [DAYS[0], DAYS[1].select(np.arange(600))]
    days[1].price[:] = 1e7
    with pytest.raises(zoo.ZooError, match=r"^FailsLater\.score must give one number"):
        compare({"a": FailsLater()}, HAILING, CITY, days, range(3), workers=2)
    assert len(fetched) == 3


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


@pytest.mark.parametrize(("free_gb", "started"), [(1, 0), (5, 2), (100, 3)])
def test_the_default_keeps_within_the_memory(monkeypatch, free_gb, started):
    environments, idle = [], SimpleNamespace(poll=lambda: None, kill=lambda: None, communicate=lambda: None)
    monkeypatch.setattr(team, "WORTH_S", 1e-9)
    monkeypatch.setattr(team, "usable_cores", lambda: 4)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=free_gb * 2**30))
    monkeypatch.setattr("psutil.Process.memory_info", lambda _: SimpleNamespace(rss=2 * 2**30))
    monkeypatch.setattr(subprocess, "Popen", lambda command, env, **_: environments.append(env) or idle)
    compare({"a": FirstCome()}, HAILING, CITY, DAYS, range(3))
    assert len(environments) == started and all(team.WORKER_MARK in env for env in environments)


@pytest.mark.parametrize("workers", [0, -1, 1.5, "all", True])
def test_bad_numbers_of_workers(workers):
    with pytest.raises(zoo.ZooError, match="workers must be"):
        zoo.evaluate(["first_come"], workers=workers)
