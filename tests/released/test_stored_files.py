"""What users stored with release 0.1 still works. `tools/make_released_files.py` made the files with that release."""

import json
import shutil
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import zoo
from zoo.cli.main import main
from zoo.evaluation.results import Results

STORED = Path(__file__).with_name("v0.1")


@pytest.fixture(autouse=True)
def inside_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def read_json(path):
    return json.loads(Path(path).read_text())


def test_the_city_opens_with_the_hash_that_its_models_know():
    city = zoo.load_city("city")
    assert city.name == "town" and city.sha256 == read_json("models/nondbrem/model.json")["city"]["sha256"]


@pytest.mark.parametrize("task", ["hailing", "pooling"])
def test_models_and_rules_score_as_they_did(task):
    then = read_json(f"results/{task}/results.json")
    data = {"path": "trips.parquet", "split": "test"}
    now = zoo.evaluate(list(then["samples"]), data=data, city="city", episodes=len(then["seeds"]))
    assert then["scenario"].items() <= now.scenario.items() and now.days == then["days"]
    assert then.keys() <= now.to_dict().keys()
    for policy, metrics in then["samples"].items():
        for metric in metrics.keys() - {"step_ms", "decision_ms"}:
            np.testing.assert_allclose(now.samples[policy][metric], metrics[metric], rtol=1e-3, err_msg=policy + metric)


@pytest.mark.parametrize("task", ["hailing", "pooling"])
def test_results_open_whole(task):
    stored = read_json(f"results/{task}/results.json")
    results = Results(**{field.name: stored[field.name] for field in fields(Results) if field.name in stored})
    assert stored.items() <= results.to_dict().items()
    assert all(policy in str(results) for policy in stored["policies"])


@pytest.mark.parametrize(("model", "loss"), [("nondbrem", "train/.*loss"), ("triple_bert", "train/critic_loss")])
def test_an_unfinished_run_resumes_after_its_last_epoch(model, loss, no_report):
    run = Path("unfinished", model)
    before = pd.read_csv(run / "metrics.csv")
    assert main(["train", f"resume={run}"]) == 0
    after = pd.read_csv(run / "metrics.csv")
    pd.testing.assert_frame_equal(after.loc[:1, before.columns], before)  # the seconds too, so they were not run again
    assert after["epoch"].tolist() == [1, 2, 3]
    losses = after.filter(regex=loss).iloc[-1]
    assert len(losses) and np.isfinite(losses).all()
    assert zoo.load(run).model == model and model in read_json(run / "results.json")["policies"]


def test_the_tuples_file_is_reused(no_report):
    (file,) = Path("tuples").iterdir()
    before = file.stat()
    assert main(["train", "resume=unfinished/nondbrem"]) == 0
    assert list(Path("tuples").iterdir()) == [file]
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)

    # The run does read that folder: without the file, it logs the day again under the same name.
    shutil.rmtree("unfinished")
    shutil.copytree(STORED / "unfinished", "unfinished")
    file.unlink()
    assert main(["train", "resume=unfinished/nondbrem"]) == 0
    assert list(Path("tuples").iterdir()) == [file]
