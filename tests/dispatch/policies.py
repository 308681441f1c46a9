from zoo.hub.folder import read_description
from zoo.hub.published import published_folders
from zoo.rules import RULES


def models_of(*tasks):
    return [name for name, own in published_folders().items() if read_description(own)["scenario"]["task"] in tasks]


def single_ride_policies():
    """Every published model and rule that is made for hailing or the street."""
    return [*models_of("hailing", "street"), *(name for name, own in RULES.items() if {"hailing", "street"} & set(own))]
