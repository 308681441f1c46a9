"""Workers change nothing but the time. Here one is always started, and is given jobs at once."""

import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import zoo
from tests.pooling.towns import random_day, street
from zoo.data.dataset import Dataset
from zoo.evaluation import cores, parallel
from zoo.evaluation.compare import PolicyPlayer, compare
from zoo.evaluation.pool import WorkerPool
from zoo.evaluation.report import Report
from zoo.rules.hailing import HighestPrice, TVal
from zoo.rules.pooling import TimePriced
from zoo.sim.hailing.policy import FirstCome

CITY = street()
DAYS = [random_day(np.random.default_rng(seed), CITY, 600, 0, 1440) for seed in range(2)]
HAILING = zoo.load_scenario("hailing", resolution=9, vehicles=5, period_min=120)
POOLING = zoo.load_scenario("pooling", vehicles=4, start_minute=100, minutes=20, span_minutes=40)
SCRIPT = """
import os, signal, time, zoo
from tests.evaluation.test_parallel import CITY, DAYS, HAILING, compare

class Waits(zoo.HailingPolicy):
    def score(self, observation, rng):
        if os.getpid() != MAIN:
            print("playing in a worker")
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
    players, collect = [], WorkerPool.collect
    monkeypatch.setattr(parallel, "WORTH_S", 1e-9)
    monkeypatch.setattr(WorkerPool, "collect", lambda self, job: players.append(job.player) or collect(self, job))
    return players


@pytest.fixture
def no_pool(monkeypatch):
    monkeypatch.setattr(parallel, "WorkerPool", lambda *_: pytest.fail("A pool was started."))


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(parallel, "most_processes", lambda workers: workers or 2)


def everything(policies, scenario, workers):
    heard, report = [], Report(policies, scenario, Dataset(CITY, [], [], DAYS, {}))

    def listen(name, episode, outcome):
        heard.append((name, episode, outcome.orders.minute, outcome.vehicle, outcome.dropoff_min))

    results = compare(policies, scenario, CITY, DAYS, range(3), [listen], report.recorders, workers)
    scores = {name: {k: x for k, x in own.items() if not k.endswith("_ms")} for name, own in results.policies.items()}
    kept = [getattr(x, "_steps", None) or [seen.idle for seen in x._seen.values()] for x in report.recorders.values()]
    return scores, results.paired, heard, kept


def test_players_who_are_added_later_are_played_by_the_same_workers(fetched, monkeypatch):
    pools, incomes = [], {}
    monkeypatch.setattr(parallel, "WorkerPool", lambda *parts: pools.append(WorkerPool(*parts)) or pools[-1])
    for workers in (1, 2):
        with parallel.JobRunner(CITY, DAYS, workers, later_jobs=10) as runner:
            for vehicles, days in ((2, [0, 1]), (3, [0, 1]), (4, [1])):
                scenario = replace(HAILING, vehicles=vehicles)
                runner.add(PolicyPlayer("first", FirstCome(), scenario, CITY, None, False), days, range(3))
                incomes.setdefault(workers, []).append(
                    [(job.day, played.measured.metrics["income"]) for job, played in runner]
                )
    assert incomes[1] == incomes[2] and [day for day, _ in incomes[2][-1]] == [1, 1, 1]
    assert len(pools) == 1 and set(fetched) == {0, 1, 2}


def test_hailing_results_listeners_and_recorders_are_the_same(fetched):
    class Mine(zoo.HailingPolicy):
        def score(self, observation, rng):
            return rng.random(len(observation.price))

    policies = {"a": FirstCome(), "b": TVal(np.random.default_rng(0).random((13, 12)), 0.9), "c": Mine()}
    np.testing.assert_equal(everything(policies, HAILING, 2), everything(policies, HAILING, 1))
    assert {0, 1} <= set(fetched)
    del fetched[:]
    np.testing.assert_equal(*(everything({"c": Mine()}, HAILING, workers) for workers in (2, 1)))
    assert fetched


def test_pooling_too_when_the_recorder_fills_midway(fetched, monkeypatch):
    monkeypatch.setattr("zoo.evaluation.report.values.MOST_MATCHES", 20)
    shared, alone = (everything({"a": TimePriced()}, POOLING, workers) for workers in (2, 1))
    np.testing.assert_equal(shared, alone)
    assert len(fetched) >= 2 and 20 <= sum(map(len, shared[3][0])) < 25


def test_what_cannot_be_copied_plays_in_the_main_process(fetched, caplog):
    class Locked(HighestPrice):
        lock = threading.Lock()

    policies, steps = {"rule": FirstCome(), "locked": Locked(), "watched": FirstCome()}, []
    compare(policies, HAILING, CITY, DAYS, range(3), recorders={"watched": lambda *step: steps.append(1)}, workers=2)
    assert set(fetched) == {0} and len(steps) == 2 * 3 * 12
    assert caplog.text.count("locked cannot be copied to a worker") == 1


def test_a_policy_whose_import_starts_a_comparison_plays_in_the_main_process(fetched, caplog, tmp_path, monkeypatch):
    (tmp_path / "unguarded.py").write_text(
        "import zoo.evaluation.cores, zoo.rules.hailing\n"
        "class Mine(zoo.rules.hailing.HighestPrice): pass\n"
        "zoo.evaluation.cores.check_workers(2)  # as a comparison does first\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    policies = {"mine": import_module("unguarded").Mine(), "same": HighestPrice()}
    results = compare(policies, HAILING, CITY, DAYS, range(3), workers=2)
    assert results.samples["mine"]["income"] == results.samples["same"]["income"]
    assert "mine cannot be copied to a worker, so it plays here: ZooError('A worker process cannot" in caplog.text


def test_by_default_a_policy_that_keeps_state_gives_the_results_of_one_process(fetched, two_cores):
    class Peak(zoo.HailingPolicy):
        top = 0.0

        def score(self, observation, rng):
            self.top = max(self.top, observation.price.max(initial=0))
            return np.where(observation.price > 0.1 * self.top, observation.price, -np.inf)

    days = [replace(DAYS[0], price=DAYS[0].price * factor) for factor in (3, 1, 60, 1)]
    shared, alone = (
        compare({"rule": FirstCome(), "own": Peak()}, HAILING, CITY, days, range(2), workers=n) for n in (None, 1)
    )
    assert shared.samples["own"]["income"] == alone.samples["own"]["income"] and set(fetched) == {0}


def test_by_default_a_custom_reward_starts_no_process(fetched, two_cores, no_pool):
    scenario = replace(POOLING, reward=lambda pairs, observation: pairs.reward)
    assert compare({"a": TimePriced()}, scenario, CITY, DAYS, range(2)).seeds == [0, 1]


def test_only_the_jobs_just_ahead_take_up_room(fetched, monkeypatch, tmp_path):
    days_sent, results_waiting, submit = [], [], WorkerPool.submit

    def spy(pool, job, takes_notes):
        submit(pool, job, takes_notes)
        days_sent.append(len([*tmp_path.glob("*/day*")]))
        results_waiting.append(len([*tmp_path.glob("*/result*")]))

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(WorkerPool, "submit", spy)
    policies = {"a": FirstCome(), "b": HighestPrice()}
    shared, alone = (compare(policies, HAILING, CITY, DAYS * 20, range(2), workers=n) for n in (2, 1))
    assert shared.paired == alone.paired and len(fetched) > 4 * parallel.AHEAD
    assert 1 < max(days_sent) <= parallel.AHEAD + 1 and max(results_waiting) <= 2 * parallel.AHEAD
    assert not list(tmp_path.iterdir())


def test_results_do_not_pile_up_behind_a_slow_job(fetched):
    main, played_here, heard = os.getpid(), [], []

    class SlowElsewhere(HighestPrice):
        def score(self, observation, rng):
            if observation.period == 0:
                played_here.append(len(heard)) if os.getpid() == main else time.sleep(0.02)
            return observation.price

    compare({"a": SlowElsewhere()}, HAILING, CITY, DAYS, range(15), [lambda *_: heard.append(1)], workers=2)
    unheard = [number - count for number, count in enumerate(played_here)]
    assert fetched and max(unheard) <= 2 * parallel.AHEAD


def test_a_worker_refuses_to_start_a_comparison(monkeypatch, tmp_path):
    monkeypatch.setenv(cores.WORKER_MARK, "1")
    with pytest.raises(zoo.ZooError, match="worker process cannot start"):
        zoo.evaluate(["first_come"], out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_bad_scores_in_a_worker_give_the_same_short_error(fetched):
    main = os.getpid()

    class FailsThere(zoo.HailingPolicy):
        def score(self, observation, rng):
            return observation.price * (1 if os.getpid() == main else np.nan)

    with pytest.raises(zoo.ZooError, match=r"^FailsThere\.score must give one number"):
        compare({"a": FailsThere()}, HAILING, CITY, DAYS, range(3), workers=2)


def test_any_error_in_a_worker_reaches_the_user_with_its_traceback(fetched):
    main = os.getpid()

    class FailsThere(zoo.HailingPolicy):
        def score(self, observation, rng):
            return observation.price if os.getpid() == main else {}["no such key"]

    with pytest.raises(KeyError, match="no such key") as raised:
        compare({"a": FailsThere()}, HAILING, CITY, DAYS, range(3), workers=2)
    assert "in score" in str(raised.value.__cause__)


def test_a_killed_worker_costs_no_results(fetched, caplog):
    main = os.getpid()

    class Dies(HighestPrice):
        def score(self, observation, rng):
            return observation.price if os.getpid() == main else os._exit(1)

    results = compare({"a": Dies(), "b": HighestPrice()}, HAILING, CITY, DAYS, range(3), workers=2)
    assert results.policies["a"]["income"] == results.policies["b"]["income"] and "without workers" in caplog.text


@pytest.mark.skipif(os.name != "posix", reason="signals a process group")
@pytest.mark.parametrize("stop", ["ctrl-c", "kill"])
def test_a_script_without_a_guard_runs_once_and_leaves_nothing_behind(tmp_path, stop):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    variables = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, script], env=variables, start_new_session=True, **pipes) as run:
        assert run.stdout.readline() == "started\n"
        assert run.stdout.readline() == "playing in a worker\n"
        (folder,) = tmp_path.glob("dispatch-zoo-*")
        os.killpg(run.pid, signal.SIGINT) if stop == "ctrl-c" else run.kill()
        last_words = run.stdout.read()  # which ends only once the worker has
    # After a kill, loky reports the semaphores that it has cleaned up.
    assert last_words == "interrupted\n" if stop == "ctrl-c" else "Traceback" not in last_words
    assert not folder.exists()


def test_a_small_job_starts_no_process(monkeypatch, no_pool):
    monkeypatch.setattr(parallel, "WORTH_S", 600)
    assert compare({"a": FirstCome()}, HAILING, CITY, DAYS, range(3), workers=8).seeds == [0, 1, 2]


def test_a_daemon_starts_no_process(fetched, monkeypatch, no_pool):
    monkeypatch.setattr("multiprocessing.current_process", lambda: SimpleNamespace(daemon=True, name="pooled"))
    assert compare({"a": FirstCome()}, HAILING, CITY, DAYS, range(3), workers=2).seeds == [0, 1, 2]


def test_the_default_keeps_within_omp_num_threads(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 8)
    for threads, usable in {"1": 1, "4,2": 4, "64": 8, "": 8}.items():
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        assert cores.usable_cores() == usable


@pytest.mark.parametrize(("free_gb", "sizes"), [(1, []), (5, [2]), (100, [3])])
def test_the_default_keeps_within_the_memory_and_needs_no_pool(monkeypatch, caplog, free_gb, sizes):
    asked = []

    def no_semaphores(size, **_):
        asked.append(size)
        raise OSError("no semaphores")

    monkeypatch.setattr(parallel, "WORTH_S", 1e-9)
    monkeypatch.setattr(cores, "usable_cores", lambda: 4)
    monkeypatch.setattr(cores, "memory_limits", list)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=free_gb * 2**30))
    monkeypatch.setattr("psutil.Process.memory_info", lambda _: SimpleNamespace(rss=2 * 2**30))
    monkeypatch.setattr("loky.ProcessPoolExecutor", no_semaphores)
    assert compare({"a": FirstCome()}, HAILING, CITY, DAYS, range(3)).seeds == [0, 1, 2]
    assert asked == sizes and caplog.text.count("cannot start here (no semaphores)") == len(sizes)


@pytest.mark.parametrize(
    ("groups", "files", "processes"),
    [
        ("0::/", {"memory.max": 5 * 2**30}, 2),
        ("0::/", {"memory.max": "max"}, 8),
        ("0::/job/step", {"job/memory.max": 7 * 2**30, "job/step/memory.max": "max"}, 3),
        ("3:cpu:/\n2:memory:/docker/a", {"memory/memory.limit_in_bytes": 2**30}, 1),
    ],
)
def test_the_default_keeps_within_a_containers_memory(monkeypatch, tmp_path, groups, files, processes):
    for name, content in (files | {"own": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(cores, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(cores, "GROUPS", tmp_path)
    monkeypatch.setattr(cores, "usable_cores", lambda: 8)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=100 * 2**30))
    monkeypatch.setattr("psutil.Process.memory_info", lambda _: SimpleNamespace(rss=2 * 2**30))
    assert cores.most_processes(None) == processes


@pytest.mark.parametrize("workers", [0, -1, 1.5, "all", True])
def test_bad_numbers_of_workers(workers):
    with pytest.raises(zoo.ZooError, match="workers must be"):
        zoo.evaluate(["first_come"], workers=workers)
