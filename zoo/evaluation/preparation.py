"""The one place where a scenario meets its data, for training, evaluation and studies alike."""

from zoo.data.dataset import Dataset
from zoo.evaluation.playable import check_playable
from zoo.sim.protocol import Scenario


def scenario_for(asked: Scenario, dataset: Dataset) -> Scenario:
    """With its open fields filled in, and known to be playable on these days."""
    scenario = asked.resolve(dataset.city)
    check_playable(scenario, dataset)
    return scenario
