"""The one place where a scenario meets its data, for training, evaluation and studies alike."""

from zoo.data.dataset import Dataset
from zoo.errors import ZooError
from zoo.sim.protocol import Scenario
from zoo.sim.tasks import task_named


def scenario_for(asked: Scenario, dataset: Dataset) -> Scenario:
    """With its open fields filled in, and known to be playable. The data summary is told what was chosen.

    The fleet suits the training days, or where there are none, the test days.
    """
    days = dataset.train or dataset.test
    scenario = asked.for_days(dataset.city, days)
    check_playable(scenario, dataset)
    if choices := task_named(scenario.task).set_up(asked, scenario, dataset.city, days):
        dataset.summary["set_up"] = choices
    return scenario


def check_playable(scenario: Scenario, dataset: Dataset) -> None:
    """Refuse now what would fail after training. Setting each episode up applies the simulator's limits."""
    for part, days in (("validation", dataset.validation), ("test", dataset.test)):
        episodes = (each for day in days for each in scenario.simulators(dataset.city, day, 0))
        if days and not sum(len(simulator.orders) for simulator in episodes):
            raise ZooError(
                f"Too few trips: none of the {sum(map(len, days)):,} on the {part} days falls in the hours that "
                f"{scenario.name} plays. {task_named(scenario.task).too_few_trips_advice}"
            )
