"""Damaged files and disks that take no more."""

import errno
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

import zoo
from zoo.cli.main import main
from zoo.datamodules.array_store import stored_arrays
from zoo.training import migrations
from zoo.training.run_config import run_config


def zero_a_block(file, at):
    content = bytearray(file.read_bytes())
    assert any(content[at : at + 64])
    content[at : at + 64] = bytes(64)
    file.write_bytes(content)


def refuse(code):
    def fail(*_, **__):
        raise OSError(code, "refused")

    return fail


@pytest.fixture
def unfinished(tiny_run, tmp_path):
    run = zoo.train(out=tmp_path / "run", settings=[*tiny_run, f"datamodule.folder={tmp_path}/tuples"]).folder
    shutil.move(run / "model", tmp_path / "model")
    return run


@pytest.mark.parametrize("at", [0, 20, 2000])
def test_a_damaged_cache_is_made_again(at, tmp_path):
    file, arrays = tmp_path / "day", {"ids": np.arange(1, 1000), "turned": np.arange(6.0).reshape(2, 3).T}
    stored_arrays(file, lambda: arrays)
    zero_a_block(file, at)
    np.testing.assert_equal(stored_arrays(file, lambda: arrays), arrays)
    np.testing.assert_equal(stored_arrays(file, lambda: pytest.fail("made a third time")), arrays)


def test_damaged_tuples_give_the_same_model(unfinished, tmp_path):
    (unfinished / "last.ckpt").unlink()
    for file in (tmp_path / "tuples").iterdir():
        content = file.read_bytes()
        file.write_bytes(content[:4096] + bytes(len(content) - 4096))
    assert main(["train", f"resume={unfinished}"]) == 0
    first, second = (folder / "model/weights.safetensors" for folder in (tmp_path, unfinished))
    assert first.read_bytes() == second.read_bytes()


def test_a_checkpoint_with_a_block_of_zeros_is_refused(unfinished, capsys):
    file = unfinished / "last.ckpt"
    largest = max(torch.load(file, weights_only=True)["state_dict"].values(), key=torch.numel)
    zero_a_block(file, file.read_bytes().index(largest.numpy().tobytes()))
    assert main(["train", f"resume={unfinished}"]) == 1
    assert "damaged" in capsys.readouterr().err and not (unfinished / "model").exists()


def test_a_full_disk_keeps_the_last_checkpoint(unfinished, monkeypatch, capsys):
    before, write = (unfinished / "last.ckpt").read_bytes(), Path.write_bytes
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", lambda file, content: (write(file, content[:9]), refuse(errno.ENOSPC)()))
        assert main(["train", f"resume={unfinished}", "trainer.max_epochs=3"]) == 1
    assert capsys.readouterr().err == f"Error: Cannot write {unfinished / 'last.ckpt'}: No space left on device.\n"
    assert (unfinished / "last.ckpt").read_bytes() == before and not list(unfinished.glob(".draft*"))
    assert main(["train", f"resume={unfinished}"]) == 0


def test_a_read_only_cache_is_named(tiny_run, tmp_path, monkeypatch, capsys):
    cache, mkdir = tmp_path / "cache", Path.mkdir
    monkeypatch.setenv("ZOO_CACHE", str(cache))
    monkeypatch.setattr(Path, "mkdir", lambda x, **k: (refuse(errno.EROFS) if cache in x.parents else mkdir)(x, **k))
    assert main(["train", *tiny_run, f"out={tmp_path}/run"]) == 1
    assert "Read-only file system. ZOO_CACHE moves the cache." in capsys.readouterr().err


def test_a_run_whose_report_failed_has_not_finished(tiny_run, tmp_path, monkeypatch):
    monkeypatch.setattr("zoo.evaluation.report.Report.write", refuse(errno.ENOSPC))
    assert main(["train", *tiny_run, "episodes=1", f"out={tmp_path}"]) == 1
    monkeypatch.setattr("zoo.evaluation.report.Report.write", lambda _, out, results: (out / "report.html").touch())
    assert main(["train", f"resume={tmp_path}"]) == 0
    assert (tmp_path / "report.html").exists() and '"scores"' in (tmp_path / "model/model.json").read_text()


def test_a_bad_setting_on_resuming_is_not_saved(unfinished, capsys):
    before = (unfinished / "config.yaml").read_text()
    assert main(["train", f"resume={unfinished}", "trainer.precision=64"]) == 1
    assert "trainer.precision" in capsys.readouterr().err and (unfinished / "config.yaml").read_text() == before


def test_a_released_run_keeps_the_meaning_that_its_settings_had(tmp_path):
    config = yaml.safe_load((Path(__file__).parents[1] / "released/v0.1/unfinished/nondbrem/config.yaml").read_text())
    config["model"]["known_reward"], config["logger"]["project"] = "no", "ignored"
    config["trainer"]["num_sanity_val_steps"] = 0
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    resumed = run_config([f"resume={tmp_path}"])
    assert resumed["model"]["known_reward"] is True and resumed["logger"] == {"kind": "csv"}


@pytest.mark.parametrize(("city", "load", "start"), [("manhattan", 3.75, 1080), ("city", 5, None)])
def test_a_released_run_keeps_its_fleet_and_its_span(city, load, start, tmp_path):
    stored = Path(__file__).parents[1] / "released/v0.1/unfinished/triple_bert/config.yaml"
    config = yaml.safe_load(stored.read_text()) | {"city": city}
    config["scenario"] |= {"vehicles": None, "orders_per_vehicle": 5, "span_minutes": 600}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    resumed = run_config([f"resume={tmp_path}"])["scenario"]
    assert (resumed["orders_per_vehicle"], resumed["start_minute"], resumed["span_minutes"]) == (load, start, 600)


def test_a_moved_class_is_found_and_a_later_format_is_refused(unfinished, monkeypatch, capsys):
    file = unfinished / "config.yaml"
    config = yaml.safe_load(file.read_text())
    file.write_text(yaml.safe_dump(config | {"format": migrations.CONFIG_FORMAT + 1}))
    assert main(["train", f"resume={unfinished}"]) == 1 and "later release" in capsys.readouterr().err
    monkeypatch.setitem(migrations.MOVED_CLASSES, "zoo.gone.Method", config["model"]["_target_"])
    file.write_text(yaml.safe_dump(config | {"model": config["model"] | {"_target_": "zoo.gone.Method"}}))
    assert main(["train", f"resume={unfinished}"]) == 0
