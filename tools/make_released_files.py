"""Make the files in `tests/released`, which stand for what users stored with a release.

Run it in a checkout of that release, so that the release writes them:

    PYTHONPATH=. python path/to/make_released_files.py NEW_FOLDER
"""

import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

from tests.made_up import town_trips
from zoo.cli.main import main
from zoo.training.checkpoint import LastCheckpoint

TOWN = ["data.path=trips.parquet", "city=city"]
SMALL_MODELS = {
    "nondbrem": ["model.hidden=[16,16]", "datamodule.batch_size=64", "datamodule.folder=tuples"],
    "triple_bert": [
        "model.policy.actor.width=8",
        "model.policy.actor.pair_width=8",
        "model.policy.actor.bert={layers:1,heads:2,feed_forward:8}",
        "model.critic={width:8,layers:1,heads:2,feed_forward:8}",
    ],
}
SCENARIOS = {"nondbrem": "hailing", "triple_bert": "pooling"}
RULES = {"hailing": "first_come,tval,hindsight", "pooling": "myopic,nearest,time_priced"}
EPOCHS, STOP_AFTER = 3, 2  # Triple-BERT's stage 2 begins with its second epoch


def run(*arguments: str) -> None:
    if main(list(arguments)):
        raise RuntimeError(f"dispatch-zoo {' '.join(arguments)} failed")


def run_until_stopped(*arguments: str) -> None:
    save = LastCheckpoint.on_train_epoch_end

    def save_and_stop(checkpoint: LastCheckpoint, trainer: Any, method: Any) -> None:
        if trainer.current_epoch + 1 == STOP_AFTER:
            save(checkpoint, trainer, method)
            raise KeyboardInterrupt

    with patch.object(LastCheckpoint, "on_train_epoch_end", save_and_stop), suppress(SystemExit):
        run(*arguments)


def make_files(scratch: Path) -> None:
    town_trips(days=3, per_day=1000).round(5).to_parquet("trips.parquet", compression="zstd")
    run("fit-city", "data.path=trips.parquet", "resolution=8", "name=town", "out=city")
    for model, scenario in SCENARIOS.items():
        train = ["train", f"model={model}", f"scenario={scenario}", "debug=smoke", *TOWN, *SMALL_MODELS[model]]
        train += [f"trainer.max_epochs={EPOCHS}"]
        if scenario == "pooling":
            train += ["scenario.vehicles=3", "scenario.minutes=60", "scenario.span_minutes=180"]
        run(*train, f"out={scratch / model}")
        shutil.copytree(scratch / model / "model", f"models/{model}")
        run_until_stopped(*train, f"out=unfinished/{model}")
        Path(f"unfinished/{model}/.lock").unlink(missing_ok=True)

        policies = f"policies=[models/{model},{RULES[scenario]}]"
        run("eval", policies, *TOWN, "data.split=test", "episodes=2", f"out={scratch / scenario}")
        Path("results", scenario).mkdir(parents=True)
        shutil.copy(scratch / scenario / "results.json", f"results/{scenario}")


def make_paths_relative(folder: Path) -> None:
    """A run records where its inputs lie. The tests work inside a copy of the folder."""
    for file in (*folder.rglob("*.yaml"), *folder.rglob("*.json")):
        file.write_text(file.read_text(encoding="utf-8").replace(f"{folder}/", ""), encoding="utf-8")


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir(parents=True)
    os.chdir(folder)
    with tempfile.TemporaryDirectory() as scratch:
        make_files(Path(scratch))
    make_paths_relative(folder)
