"""A model's file for a task, `configs/model/TASK/NAME.yaml`, tried on a copy of the configs with a made-up task."""

import shutil

import pytest

from zoo.experiments.plan import Study
from zoo.experiments.runs import plan_runs
from zoo.settings.compose import read_config
from zoo.storage import shipped

FILES = {
    "scenario/river.yaml": "{task: river, name: river, version: 1, boats: 100}",
    "scenario/river_rush.yaml": "{defaults: [river, _self_], name: river_rush}",
    "model/plain.yaml": """
        defaults: [override /scenario: hailing]
        model: {hidden: 8, cells_only: 1}
        datamodule: {}
        trainer: {max_epochs: 7, min_epochs: 2}
        validation: {every: 4}
        smoke: {model: {cells_only: 0}}
    """,
    "model/ferry.yaml": "defaults: [plain, _self_, override /scenario: river]",
    "model/barge.yaml": "defaults: [ferry, _self_, override /scenario: hailing]",
    "model/river/ferry.yaml": """
        model: {hidden: 16, oars: 2}
        trainer: {max_epochs: 9}
        smoke: {model: {oars: 1, hidden: 4}, scenario: {boats: 3}}
    """,
    "model/river/barge.yaml": "{defaults: [river/ferry, _self_], model: {oars: 0}}",
    "model/pooling/ferry.yaml": "{model: {seats: 3}, datamodule: {}}",
    "experiment/rush.yaml": "defaults: [override /model: ferry, override /scenario: river_rush]\nmodel: {oars: 6}",
    "experiment/pooled.yaml": """
        defaults: [override /scenario: pooling]
        study:
          tests: {gain: ""}
          rows: [myopic, {name: here, train: model=ferry}, {name: cells, train: model=ferry scenario=hailing}]
    """,
}


@pytest.fixture(scope="module", autouse=True)
def configs(tmp_path_factory):
    folder = shutil.copytree(shipped("configs"), tmp_path_factory.mktemp("copy") / "configs")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        header = "" if name.startswith("scenario") else "# @package _global_\n"
        (folder / name).write_text(header + text.replace("\n        ", "\n"))
    with pytest.MonkeyPatch.context() as patch:
        for module in ("compose", "groups"):
            patch.setattr(f"zoo.settings.{module}.shipped", lambda _: folder)
        yield


@pytest.mark.parametrize(
    ("arguments", "scenario", "model"),
    [
        ("model=ferry", "river", {"hidden": 16, "oars": 2}),
        ("model=ferry scenario=hailing", "hailing", {"hidden": 8, "cells_only": 1}),
        ("scenario=river_rush model=ferry model.oars=5", "river_rush", {"hidden": 16, "oars": 5}),
        ("model=ferry debug=smoke model.hidden=5", "river", {"hidden": 5, "oars": 1}),
        ("model=ferry debug=smoke scenario=hailing", "hailing", {"hidden": 8, "cells_only": 0}),
        ("model=plain", "hailing", {"hidden": 8, "cells_only": 1}),
        ("model=plain scenario=river", "river", {"hidden": 8, "cells_only": 1}),
        ("model=barge", "hailing", {"hidden": 8, "cells_only": 1}),
        ("model=barge scenario=river", "river", {"hidden": 16, "oars": 0}),
        ("experiment=rush", "river_rush", {"hidden": 16, "oars": 6}),
    ],
)
def test_a_model_takes_its_file_for_the_scenarios_task(arguments, scenario, model):
    config = read_config("train", arguments.split())
    assert (config["scenario"]["name"], config["model"]) == (scenario, model)
    assert config["name"] in ("ferry", "plain", "barge")


def test_that_file_replaces_every_block():
    config = read_config("train", ["model=ferry"])
    assert config["trainer"]["max_epochs"] == 9 and "min_epochs" not in config["trainer"]
    assert config["validation"]["every"] == 1
    assert read_config("train", ["model=ferry", "debug=smoke"])["scenario"]["boats"] == 3


def test_a_studys_rows_train_in_its_scenario_unless_they_name_another(town_file, town_city, tmp_path):
    arguments = ["experiment=pooled", f"data.path={town_file}", f"city={town_city}"]
    runs = plan_runs(Study.of(read_config("train", arguments), arguments), tmp_path)
    assert runs["here"][0].config["model"] == {"seats": 3}
    assert runs["cells"][0].config["model"] == {"hidden": 8, "cells_only": 1}
