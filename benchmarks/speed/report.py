"""What the report and the replay add to a day on the street."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from benchmarks.speed.inputs import CITY, day_at
from benchmarks.speed.measure import Table, duration, new_path
from benchmarks.speed.street import street_at
from zoo.city import DAY_MIN
from zoo.data.dataset import Dataset
from zoo.evaluation.compare import compare
from zoo.evaluation.report import Report
from zoo.rules.pooling import Nearest

SUMMARY = {"city": CITY.name, "nodes": len(CITY.grid), "travel_error": None, "days": {}, "orders": {}, "notes": []}


def street_report(quick: bool) -> Iterator[Table]:
    table = Table("street_report", "Vehicles", "`nearest` day", "Gathering", "Page and figures", "Replay", "Its file")
    _costs(60, 30)  # loads the kernels and matplotlib
    for vehicles in (60,) if quick else (1_000, 10_000):
        table.add(vehicles, *_costs(vehicles, 30 if quick else DAY_MIN))
    yield table


def _costs(vehicles: int, minutes: int) -> list[str]:
    scenario, policies = street_at(vehicles, minutes=minutes), {"nearest": Nearest(), "again": Nearest()}
    dataset, played, out = Dataset(CITY, [], [], [day_at(scenario.demand)], SUMMARY), [], new_path()
    listeners = [lambda *episode: played.append(episode)]
    results, play_s = _timed(partial(compare, policies, scenario, CITY, dataset.test, [0], listeners, workers=1))
    results.data, write_s = SUMMARY, []
    for animate in (False, True):
        report = Report(policies, scenario, dataset, animate)
        gather_s = sum(_timed(partial(report.listen, *episode))[1] for episode in played)
        write_s.append(_timed(partial(report.write, out, results))[1])
    seconds = play_s / len(played), gather_s / len(played), write_s[0], write_s[1] - write_s[0]
    return [*map(duration, seconds), f"{(out / 'replay.gif').stat().st_size / 1e6:.1f} MB"]


def _timed(call: Callable[[], Any]) -> tuple[Any, float]:
    started = time.process_time()
    return call(), time.process_time() - started
