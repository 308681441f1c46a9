from zoo.hub.folder import read_description
from zoo.hub.published import published_folders
from zoo.rules import RULES


def single_ride_policies():
    """Every published model and rule that is made for hailing or the street."""
    tasks = {name: {read_description(folder)["scenario"]["task"]} for name, folder in published_folders().items()}
    return [name for name, own in (tasks | RULES).items() if {"hailing", "street"} & set(own)]
