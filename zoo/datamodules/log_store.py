"""Logged days on disk, named by what they were made from."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from zoo.city import City, Day
from zoo.sim.hailing.log import HailingLog, States, Tuples
from zoo.sim.protocol import Scenario
from zoo.sim.scenarios import scenario_values
from zoo.storage import atomic

FORMAT = 1


def log_name(city: City, scenario: Scenario, day: Day, seed: int) -> str:
    digest = hashlib.sha256(json.dumps([FORMAT, city.sha256, scenario_values(scenario), day.number, seed]).encode())
    for column in (day.minute, day.origin, day.destination, day.price):
        digest.update(np.ascontiguousarray(column).data)
    return f"{digest.hexdigest()[:32]}.safetensors"


def stored_log(path: Path, make: Callable[[], HailingLog]) -> HailingLog:
    """The log at `path`, made and saved first if it is missing or damaged."""
    try:
        arrays = load_file(path)
        states, tuples = ({field.name: arrays[field.name] for field in fields(kind)} for kind in (States, Tuples))
        return HailingLog(States(**states), Tuples(**tuples))
    except (FileNotFoundError, SafetensorError, KeyError):
        log = make()
    arrays = {field.name: getattr(part, field.name) for part in (log.states, log.tuples) for field in fields(part)}
    with atomic(path) as draft:
        save_file(arrays, draft, metadata={"format": str(FORMAT)})
    return log
