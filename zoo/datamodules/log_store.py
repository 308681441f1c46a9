"""Logged days on disk, named by what they were made from."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from pathlib import Path

import numpy as np

from zoo.city import City, Day
from zoo.datamodules.array_store import Arrays, stored_arrays
from zoo.sim.hailing.gps_log import drivers_log
from zoo.sim.hailing.log import HailingLog, States, Tuples, first_come_log
from zoo.sim.hailing.scenario import HailingScenario
from zoo.sim.protocol import Scenario
from zoo.sim.scenarios import scenario_values

FORMAT = 1


def log_name(city: City, scenario: Scenario, day: Day, seed: int) -> str:
    digest = hashlib.sha256(json.dumps([FORMAT, city.sha256, scenario_values(scenario), day.number, seed]).encode())
    drivers = vars(day.drivers).values() if day.drivers else ()
    for column in (day.minute, day.origin, day.destination, day.price, *drivers):
        digest.update(np.ascontiguousarray(column).data)
    return f"{digest.hexdigest()[:32]}.safetensors"


def logs_of(folder: Path, city: City, scenario: HailingScenario, day: Day, replays: int) -> list[HailingLog]:
    """What the day's real drivers did, if a GPS log shows it. Otherwise the day replayed under `replays` seeds."""
    if day.drivers is not None:
        return [stored_log(folder / log_name(city, scenario, day, 0), partial(drivers_log, city, scenario, day))]
    inputs = [(city, scenario, day, seed) for seed in range(replays)]
    return [stored_log(folder / log_name(*each), partial(first_come_log, *each)) for each in inputs]


def stored_log(path: Path, make: Callable[[], HailingLog]) -> HailingLog:
    """The log at `path`, made and saved first if it is missing or damaged."""

    def as_arrays() -> Arrays:
        log = make()
        return {field.name: getattr(part, field.name) for part in (log.states, log.tuples) for field in fields(part)}

    arrays = stored_arrays(path, as_arrays, {"format": str(FORMAT)})
    states, tuples = ({field.name: arrays[field.name] for field in fields(kind)} for kind in (States, Tuples))
    return HailingLog(States(**states), Tuples(**tuples))
