"""Modules and runs from the shipped configs, without the command line's files."""

from zoo.cli.config import read_config
from zoo.cli.display import make_console
from zoo.cli.train import build_run
from zoo.data.dataset import Dataset


def run_of(arguments, city, scenario, train, validation, out):
    config = read_config("train", arguments) | {"out": str(out)}
    return build_run(config, Dataset(city, train, validation, [], {}), scenario, make_console(quiet=True))
