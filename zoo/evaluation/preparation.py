"""The one place where a scenario meets its data, for training, evaluation and studies alike."""

from zoo.data.dataset import Dataset
from zoo.evaluation.playable import check_playable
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
