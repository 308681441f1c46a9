"""Sizing a fleet, from Python and from the command line, on few orders and on ten times as many."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import zoo
from benchmarks.speed.inputs import CITY, day_at
from benchmarks.speed.measure import Table, command_cost, cost, figure, new_path

DAYS = 2


def trips_file(scale: float) -> Path:
    tables = []
    for day in (day_at(scale, number) for number in range(DAYS)):
        ends = np.hstack([CITY.grid.lat_lon[day.origin], CITY.grid.lat_lon[day.destination]])
        table = pd.DataFrame(ends, columns=["origin_lat", "origin_lon", "destination_lat", "destination_lon"])
        tables.append(table.assign(request_time=day.date + pd.to_timedelta(day.minute, "min")))
    pd.concat(tables).to_parquet(path := new_path("trips.parquet"))
    return path


def size_fleet(quick: bool) -> Iterator[Table]:
    table = Table("size_fleet", "Requests a day", "Vehicles", "Days played", "Python", "Growth", "Command line")
    size, minutes = partial(zoo.size_fleet, city=CITY, workers=1), 20 if quick else 1440
    size(trips_file(0.01), scenario={"minutes": 20})  # loads the kernels
    small_s = None
    for scale in (0.01, 0.1):
        path, found = trips_file(scale), []
        spent = cost(lambda: found.append(size(path, scenario={"minutes": minutes})))  # noqa: B023
        settings = f"data.path={path}", "city=manhattan", f"scenario.minutes={minutes}", "workers=1"
        command = command_cost("-m", "zoo.cli.main", "size-fleet", *settings, f"out={new_path()}")
        best = found[0].options[0]
        growth, small_s = "" if small_s is None else figure(spent.seconds / small_s), spent.seconds
        played = DAYS * sum(service.seeds for service in best.curve)
        table.add(round(best.chosen.requests_a_day), best.vehicles, played, spent.time, growth, command.time)
    yield table
