"""Start-up, the first call, whole evaluations, the report, and the gain from more cores."""

import os
import shlex
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import zoo
from benchmarks.speed.measure import Cost, Table, at_least, at_most, command_cost, cost, duration, new_path

WITHOUT_TORCH = "import sys; from zoo.cli.main import main; sys.exit(main(sys.argv[1:]) or 'torch' in sys.modules)"
FIRST_SEED = 700
FEW_STEPS = "import zoo; zoo.evaluate([{!r}], zoo.load_scenario({!r}, minutes=10), episodes=1, workers=1)"
ONE_CALL = """import zoo
trip = {"origin_lat": 40.75, "origin_lon": -73.99, "destination_lat": 40.72, "destination_lon": -74.0}
order = {"order_id": 1, "request_time": "2024-07-01 18:29", **trip}
vehicle = {"vehicle_id": 1, "lat": 40.76, "lon": -73.98}
zoo.load("nondbrem-manhattan-street").dispatch([vehicle], [order], "2024-07-01 18:30")
"""
# What is played, and its policy, scenario, changes to that, and whether the command writes a replay.
FEATURES: dict[str, tuple[str, str, dict[str, Any], bool]] = {
    "The street, idle vehicles parked": ("nearest", "street", {"idle": "park"}, False),
    "The street, with rebalancing": ("nearest", "street", {}, False),
    "The same, with the replay": ("nearest", "street", {}, True),
    "The street with four seats": ("nearest", "street", {"capacity": 4}, False),
    "The street under `planner`": ("planner", "street", {}, False),
    "`pooling_day`": ("myopic", "pooling_day", {}, False),
}


def startup(quick: bool) -> Iterator[Table]:
    table = Table("startup", "Command", "Time", "Peak memory")
    for name, arguments in {
        "import zoo": ["-c", "import zoo"],
        "dispatch-zoo --help": ["-m", "zoo.cli.main", "--help"],
        "python train.py --help": ["train.py", "--help"],
        "python eval.py --help": ["eval.py", "--help"],
        "dispatch-zoo size-fleet --help": ["-m", "zoo.cli.main", "size-fleet", "--help"],
        "dispatch-zoo models": ["-m", "zoo.cli.main", "models"],
    }.items():
        spent = sorted(command_cost(*arguments) for _ in range(1 if quick else 3))[0 if quick else 1]
        table.add(f"`{name}`", at_most(spent.seconds, 1, " s"), spent.memory)
    rule = ["scenario=hailing", "policies=[first_come]", "episodes=1"]
    spent = command_cost("-c", WITHOUT_TORCH, "eval", *rule, f"out={new_path()}")
    table.add(f"`python eval.py {shlex.join(rule)}`, checked to import no torch", spent.time, spent.memory)
    yield table


def first_call(quick: bool) -> Iterator[Table]:
    table = Table("first_call", "A new process that", "First", "Later")
    plays = ("nearest", "street"), ("myopic", "pooling"), ("myopic", "pooling_day")
    programs = {f"plays ten minutes of `{scenario}`": FEW_STEPS.format(rule, scenario) for rule, scenario in plays}
    programs["loads `nondbrem-manhattan-street` and calls `dispatch`"] = ONE_CALL
    for name, program in list(programs.items())[: 1 if quick else None]:
        caches = _empty_caches()
        table.add(name, *(command_cost("-c", program, **caches).time for _ in range(2)))
    yield table


def interfaces(quick: bool) -> Iterator[Table]:
    spans = {
        "an hour": {"start_minute": 480, "minutes": 2 if quick else 60},
        "a day": {"minutes": 4 if quick else 1440},
    }
    table = Table("interfaces", "", *(f"{way}, {span}" for way in ("Python", "Command") for span in spans))
    for name, (rule, task, changes, animate) in FEATURES.items():
        from_python, from_command = [], []
        for span in spans.values():
            scenario = zoo.load_scenario(task, **changes, **span)
            evaluate = partial(zoo.evaluate, [rule], episodes=1, seed=FIRST_SEED, workers=1, animate=animate)
            evaluate(replace(scenario, minutes=2), out=new_path() if animate else None)  # loads the kernels
            from_python.append(cost(partial(evaluate, scenario, out=new_path() if animate else None)).time)
            settings = {
                "policies": f"[{rule}]",
                "scenario": task,
                "episodes": 1,
                "seed": FIRST_SEED,
                "animate": animate,
            }
            settings |= {f"scenario.{key}": value for key, value in (changes | span).items()} | {"out": new_path()}
            from_command.append(command_cost("eval.py", *(f"{key}={x}" for key, x in settings.items())).time)
        table.add(name, *from_python, *from_command)
    yield table


def evaluation(quick: bool) -> Iterator[Table]:
    yield _whole_evaluation("evaluation", [], ["policies=[first_come]", "episodes=1"] if quick else [])
    table = Table(
        "report", "Episodes of `first_come`", "`zoo.evaluate`", "More for the files and report", "Peak memory"
    )
    evaluate = partial(zoo.evaluate, ["first_come"], "hailing", seed=FIRST_SEED, workers=1)
    evaluate(episodes=1)
    for episodes in (1,) if quick else (1, 10):
        bare, full = (cost(partial(evaluate, episodes=episodes, out=out)) for out in (None, new_path()))
        table.add(episodes, bare.time, duration(full.seconds - bare.seconds), full.memory)
    yield table


def pooling_evaluation(quick: bool) -> Iterator[Table]:
    smaller = ["policies=[myopic]", "episodes=1"] if quick else []
    yield _whole_evaluation("pooling_evaluation", ["scenario=pooling"], smaller)


def cores(quick: bool) -> Iterator[Table]:
    yield _speed_ups("cores", [(_from_python, "tval", "hailing", 3 if quick else 250)])


def cores_long(quick: bool) -> Iterator[Table]:
    cases = [(_from_python, "nondbrem-manhattan", "hailing", 60), (_from_command_line, "myopic", "pooling", 250)]
    yield _speed_ups("cores_long", [(*case, 2 if quick else episodes) for *case, episodes in cases])


def training(quick: bool) -> Iterator[Table]:
    table = Table("training", "Command", "Time", "Peak memory")
    spent = command_cost("train.py", "model=nondbrem", *(["debug=smoke"] if quick else []), f"out={new_path()}")
    table.add("`python train.py model=nondbrem`", at_most(spent.seconds / 60, 5, " min"), at_most(spent.gb, 4, " GB"))
    yield table


def _empty_caches() -> dict[str, str]:
    """As after an install."""
    return {"NUMBA_CACHE_DIR": str(new_path()), "ZOO_CACHE": str(new_path())}


def _whole_evaluation(name: str, arguments: list[str], smaller: list[str]) -> Table:
    table = Table(name, "Command", "Cores", "Policies", "First", "Later", "Peak memory")
    caches, outs = _empty_caches(), (new_path(), new_path())
    runs = [command_cost("eval.py", *arguments, *smaller, f"out={out}", **caches) for out in outs]
    policies = len((outs[0] / "results.csv").read_text(encoding="utf-8").splitlines()) - 1
    times = (run.time if arguments else at_most(run.seconds, 60, " s") for run in runs)
    table.add(
        f"`{' '.join(['python eval.py', *arguments])}`", len(os.sched_getaffinity(0)), policies, *times, runs[0].memory
    )
    return table


def _speed_ups(name: str, cases: list[tuple[Any, str, str, int]]) -> Table:
    table = Table(
        name, "From", "Policy", "Episodes", "One process, one thread", "Every core", "Times faster", "Same results"
    )
    del os.environ["OMP_NUM_THREADS"]
    for run, policy, scenario, episodes in cases:
        (alone, expected), (shared, found) = (run(policy, scenario, episodes, workers) for workers in (1, None))
        source, gain = "Python" if run is _from_python else "Command line", alone.seconds / shared.seconds
        same = "yes" if found == expected else "**no**"
        table.add(source, f"`{policy}`", episodes, alone.time, shared.time, at_least(gain, 1.7), same)
    return table


def _from_python(name: str, scenario: str, episodes: int, workers: int | None) -> tuple[Cost, Any]:
    """With the policy loaded and warm."""
    evaluate, results = partial(zoo.evaluate, [zoo.load(name)], scenario, seed=FIRST_SEED, workers=workers), []
    evaluate(episodes=1)
    spent = cost(lambda: results.append(evaluate(episodes=episodes)))
    return spent, {key: values for key, values in results[0].samples[name].items() if not key.endswith("_ms")}


def _from_command_line(name: str, scenario: str, episodes: int, workers: int | None) -> tuple[Cost, Any]:
    out = new_path()
    settings = {"policies": f"[{name}]", "scenario": scenario, "episodes": episodes, "workers": workers or "null"}
    spent = command_cost("eval.py", *(f"{key}={x}" for key, x in settings.items()), f"seed={FIRST_SEED}", f"out={out}")
    return spent, (out / "orders.parquet").read_bytes()
