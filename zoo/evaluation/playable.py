"""Refuse, before any training, what would fail or mean nothing at the end of it."""

from zoo.data.dataset import Dataset
from zoo.errors import ZooError
from zoo.sim.protocol import Scenario
from zoo.sim.tasks import task_named


def check_playable(scenario: Scenario, dataset: Dataset) -> None:
    """Sets up every episode once, which applies the simulator's limits on vehicles and orders."""
    for part, days in (("validation", dataset.validation), ("test", dataset.test)):
        episodes = (each for day in days for each in scenario.simulators(dataset.city, day, 0))
        if days and not sum(len(simulator.orders) for simulator in episodes):
            raise ZooError(
                f"Too few trips: none of the {sum(map(len, days)):,} on the {part} days falls in the hours that "
                f"{scenario.name} plays. {task_named(scenario.task).too_few_trips_advice}"
            )
