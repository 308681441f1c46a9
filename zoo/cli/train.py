"""`dispatch-zoo train`."""

from zoo.api import train
from zoo.evaluation.display import make_console
from zoo.experiments.study import is_study, run_study


def run(arguments: list[str]) -> None:
    if is_study(arguments):
        run_study(arguments, make_console())
    else:
        train(settings=arguments)
