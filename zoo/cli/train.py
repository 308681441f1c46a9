"""`dispatch-zoo train`: read the data, train, keep the best model, and compare it with the rules on the test days."""

import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout
from rich.console import Console

from zoo.city import City, Day, load_city
from zoo.cli.config import PATHS
from zoo.cli.display import make_console, show_comparison, show_set_up
from zoo.cli.run_config import new_config, resumed_config
from zoo.data.dataset import Dataset, training_dataset
from zoo.errors import ZooError
from zoo.evaluation.compare import episode_seeds
from zoo.evaluation.playable import check_playable
from zoo.evaluation.results import Results
from zoo.hub.folder import load_model, read_description, save_model
from zoo.hub.loading import load, model_folder
from zoo.sim.protocol import Scenario
from zoo.sim.scenarios import scenario_from
from zoo.storage import check_unused, claim_folder, write_config, write_json
from zoo.training import weights_and_biases
from zoo.training.ranks import is_first_process

if TYPE_CHECKING:
    from zoo.training.run import Run


def run(arguments: list[str]) -> None:
    resume = next(
        (x.removeprefix("resume=") for x in arguments if x.startswith("resume=") and x != "resume=null"), None
    )
    config = resumed_config(Path(resume).expanduser(), arguments) if resume else new_config(arguments)
    if "study" in config:
        from zoo.cli.study import run_study

        run_study(config, arguments)
    else:
        train(config, bool(resume))


def train(config: dict[str, Any], resume: bool) -> None:
    out, writes = Path(config["out"]), is_first_process()
    if writes and not resume:
        check_unused(out)
    if writes and config["logger"]["kind"] == "wandb":
        weights_and_biases.check_login()
        config["logger"]["id"] = config["logger"]["id"] or weights_and_biases.new_run_id()
    seeds, asked = (
        episode_seeds(config["episodes"]) if config["episodes"] else range(0),
        scenario_from(config["scenario"]),
    )
    start = load_model(model_folder(config["init"])) if config["init"] else None
    city = load_city(config["city"]) if config["city"] else start.city if start else None
    dataset = training_dataset(config["data"], city)
    scenario, console = asked.resolve(dataset.city), make_console(quiet=not writes)
    show_set_up(console, dataset, asked, scenario)
    check_playable(scenario, dataset)

    training = build_run(config, dataset, scenario, console)
    if start is not None:
        training.start_from(config["init"], start)
    with ExitStack() as stack:
        if writes:
            if not resume:
                claim_folder(out, config)
            _lock(stack, out)
            write_config(out, config)  # a resumed run may bring new trainer settings
        try:
            training.fit()
            if writes:
                _finish(config, training, dataset, scenario, seeds, console)
        except (KeyboardInterrupt, SystemExit):  # Lightning turns Ctrl-C and SIGTERM into the latter
            console.print(f"Stopped. Continue with resume={out}", soft_wrap=True)
            if writes and training.logger is not None:
                training.logger.experiment.finish(exit_code=1)
            sys.exit(143 if training.trainer.received_sigterm else 130)


def build_run(config: dict[str, Any], dataset: Dataset, scenario: Scenario, console: Console) -> "Run":
    from zoo.training.run import Run

    method, source = build_parts(config, dataset.city, scenario, dataset.train)
    return Run(method, source, dataset, config | {"trainer": _instantiate(config, "trainer")}, console)


def build_parts(config: dict[str, Any], city: City, scenario: Scenario, days: Sequence[Day]) -> tuple[Any, Any]:
    """The method and its data module."""
    import torch

    torch.manual_seed(config["seed"])
    return _instantiate(config, "model", city, scenario), _instantiate(config, "datamodule", city, scenario, days)


def _instantiate(config: dict[str, Any], block: str, *arguments: Any) -> Any:
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    try:
        made = instantiate(config[block], _partial_=bool(arguments), _convert_="all")
        return made(*arguments) if arguments else made
    except (InstantiationException, TypeError) as error:
        raise ZooError(f"Cannot build {config['name']} from these settings: {str(error).splitlines()[0]}") from None


def _lock(stack: ExitStack, out: Path) -> None:
    try:
        stack.enter_context(FileLock(out / ".lock", timeout=0))
    except Timeout:
        raise ZooError(f"Another process is training in {out}.") from None


def _finish(
    config: dict[str, Any], training: "Run", dataset: Dataset, scenario: Scenario, seeds: range, console: Console
) -> None:
    name, out = config["name"], Path(config["out"])
    shutil.rmtree(out / "model", ignore_errors=True)  # left by an attempt that stopped during the comparison
    about = {"model": name, "hyperparameters": {block: config[block] for block in ("model", "datamodule")}}
    about |= {"command": [_without_folders(x) for x in config["command"]], "data": dataset.summary, **training.facts()}
    save_model(out / "model", training.method.policy, about)
    if seeds:
        results = _test(name, out, dataset, scenario, seeds, console)
    else:
        results = None
        console.print(f"Saved in {out}", soft_wrap=True)
    if training.logger is not None:
        weights_and_biases.finish(training.logger, name, results, out)


def _test(name: str, out: Path, dataset: Dataset, scenario: Scenario, seeds: range, console: Console) -> Results:
    """The comparison uses the model as its folder gives it back, so `eval.py` finds the same numbers."""
    rules = {rule: load(rule, dataset.city, scenario) for rule in scenario.references if rule != name}
    results = show_comparison(console, out, {name: load(out / "model"), **rules}, scenario, dataset, seeds)
    scores = {"on": results.title, "baseline": results.baseline, "seeds": results.seeds, **results.policies[name]}
    write_json(out / "model" / "model.json", read_description(out / "model") | {"scores": scores})
    return results


def _without_folders(argument: str) -> str:
    """A model is made to be passed on, so it keeps the names of its inputs and not where they lay."""
    key, _, value = argument.partition("=")
    if key not in PATHS or "://" in value:
        return argument
    return f"{key}=" + re.sub(r"[^\[,'\"]*[/\\](?=[^/\\,\]])", "", value)
