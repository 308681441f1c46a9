"""Lightning's own callbacks and loggers, named in the settings, and `zoo.train`."""

import shutil
import subprocess
import sys
from functools import partial

import hydra
import numpy as np
import pandas as pd
import pytest
import torch
from lightning.pytorch import Callback

import zoo
from zoo.evaluation.compare import play
from zoo.settings.compose import read_config
from zoo.training.validation import Validation

pytestmark = pytest.mark.usefixtures("guessed_fleet")

CALLBACKS = "lightning.pytorch.callbacks"


class LogsItsOwn(Callback):
    def on_train_batch_end(self, trainer, method, outputs, batch, index):
        method.log("batch_number", float(index), on_step=False, on_epoch=True, batch_size=1)


class LogsThreads(Callback):
    def on_train_epoch_start(self, trainer, method):
        method.log("threads", float(torch.get_num_threads()))


@pytest.fixture
def scripted_gains(monkeypatch):
    """The rule earns 100, and the model as much as is listed for the epoch."""
    incomes = [110, 120, 150, 140, 130, 125, 160, 170]

    def run(self, trainer, method):
        self._baseline = [{"income": 100.0}]
        self._play = lambda *_: [{"income": float(incomes[trainer.current_epoch])}]
        original(self, trainer, method)

    original = Validation.on_validation_epoch_end
    monkeypatch.setattr(Validation, "on_validation_epoch_end", run)


@pytest.mark.parametrize(("every", "patience", "best", "last"), [(1, 2, 3, 5), (2, 1, 4, 6)])
def test_early_stopping_and_model_checkpoint_follow_the_validation_gain(
    every, patience, best, last, tiny_run, scripted_gains, tmp_path
):
    watch = "monitor:validation/gain,mode:max"
    stop = f"{{_target_:{CALLBACKS}.EarlyStopping,{watch},patience:{patience}}}"
    keep = f"{{_target_:{CALLBACKS}.ModelCheckpoint,{watch}}}"
    settings = [*tiny_run, "trainer.max_epochs=8", f"validation.every={every}", f"trainer.callbacks=[{stop},{keep}]"]
    run = zoo.train(out=tmp_path, settings=settings)
    assert run.metrics.index.tolist() == list(range(1, last + 1))
    (kept,) = (tmp_path / "checkpoints").iterdir()
    weights = torch.load(kept, weights_only=True)["state_dict"]
    assert kept.name.startswith(f"epoch={best}-")
    assert all(torch.equal(x, weights[f"network.{name}"]) for name, x in run.policy.network.state_dict().items())

    shutil.rmtree(tmp_path / "model")  # as if killed just after its last checkpoint
    assert len(zoo.train(out=tmp_path, settings=settings).metrics) == last


def test_any_lightning_logger_gets_what_metrics_csv_holds(tiny_run, tmp_path):
    logger = f"trainer.logger={{_target_:lightning.pytorch.loggers.CSVLogger,save_dir:'{tmp_path}/logs'}}"
    own = f"trainer.callbacks=[{{_target_:{__name__}.LogsItsOwn}}]"
    settings = [*tiny_run, logger, own, "trainer.max_epochs=3", "validation.every=2"]
    ours = zoo.train(out=tmp_path / "run", settings=settings).metrics
    (file,) = (tmp_path / "logs").rglob("metrics.csv")
    theirs = pd.read_csv(file).groupby("step").first()
    assert theirs.index.tolist() == [1, 2, 3] and ours["validation/gain"].notna().tolist() == [False, True, True]
    np.testing.assert_allclose(theirs[ours.columns], ours, rtol=1e-5)
    assert ours["batch_number"].tolist() == [1, 1, 1]  # the mean of 0, 1 and 2


def test_settings_are_read_inside_the_callers_own_hydra_application(tmp_path):
    (tmp_path / "own.yaml").write_text("answer: 42")
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert read_config("train", ["seed=5"])["seed"] == 5 and hydra.compose("own").answer == 42


def test_train_gives_the_folder_the_policy_and_the_results(town_file, tmp_path, monkeypatch, capsys, no_report):
    monkeypatch.setenv("HOME", str(tmp_path))
    settings = {"scenario": "hailing", "debug": "smoke", "seed": np.int64(3), "scenario.supply": np.float32(0.5)}
    settings |= {"model": {"hidden": (8,)}, "trainer.deterministic": True}
    try:
        run = zoo.train("nondbrem", data=town_file, out="~/my run (1)", settings=settings, quiet=True)
        assert torch.are_deterministic_algorithms_enabled()
    finally:
        torch.use_deterministic_algorithms(False)
    assert run.folder == tmp_path / "my run (1)" and capsys.readouterr().out == ""
    assert (run.config["seed"], run.config["model"]["hidden"], run.policy.scenario.supply) == (3, [8], 0.5)
    again = zoo.evaluate({"nondbrem": run.policy}, data={"path": town_file, "split": "test"}, episodes=1)
    assert run.results.samples["nondbrem"]["income"] == again.samples["nondbrem"]["income"]
    assert run.metrics.index.tolist() == [1, 2]


def test_a_street_value_method_trains_on_one_thread_and_gives_the_others_back(town_file, tmp_path, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)
    settings = ["debug=smoke", "episodes=0", f"trainer.callbacks=[{{_target_:{__name__}.LogsThreads}}]"]
    run = zoo.train("nondbrem", town_file, tmp_path, settings, quiet=True)
    assert set(run.metrics["threads"]) == {1} and torch.get_num_threads() == 2


def test_validation_in_step_scores_as_one_episode_after_another(town_file, monkeypatch):
    from zoo.data.dataset import training_dataset

    monkeypatch.setattr("zoo.training.validation.EPISODES_IN_STEP", 4)  # splits a day's three windows
    town = training_dataset({"path": town_file}, None)
    scenarios = [
        zoo.load_scenario("pooling", vehicles=x, minutes=5, span_minutes=15).resolve(town.city) for x in (2, 6)
    ]
    rule = zoo.load("myopic", town.city, scenarios[0])
    in_step = Validation(town.city, scenarios, town.train, [0, 1])._play(rule, 0, 1)
    for scenario, metrics in zip(scenarios, in_step, strict=True):
        outcomes = [x for day in town.train for seed in (0, 1) for x in play(rule, scenario, town.city, day, seed)]
        assert len(outcomes) == 12
        assert metrics["reward"] == pytest.approx(np.mean([x.metrics["reward"] for x in outcomes]))


def test_importing_and_help_need_no_torch():
    script = """if True:
        import sys, zoo
        from zoo.cli.main import main
        zoo.trips.read_gps, zoo.train, zoo.Run, main(["train", "--help"]), main(["train", "seed=-1"])
        sys.exit(bool({"torch", "lightning"} & set(sys.modules)))"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
