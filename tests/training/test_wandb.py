import json
import signal

import pytest
from wandb.proto.wandb_internal_pb2 import Record

from tests.training.probe import PROBED
from zoo.cli.main import main
from zoo.errors import ZooError
from zoo.training.weights_and_biases import check_settings

BLOCK = 32768


def records(path):
    """An offline run's file is a LevelDB log of protobuf records, after a 7-byte header."""
    data, at, pending = path.read_bytes(), 7, b""
    while at + 7 <= len(data):
        if BLOCK - at % BLOCK < 7:
            at += BLOCK - at % BLOCK
            continue
        size, part = int.from_bytes(data[at + 4 : at + 6], "little"), data[at + 6]
        pending, at = pending + data[at + 7 : at + 7 + size], at + 7 + size
        if part in (1, 4):  # whole, or the last part
            yield Record.FromString(pending)
            pending = b""


@pytest.fixture
def no_account(tmp_path, monkeypatch):
    import wandb

    for name in ("WANDB_API_KEY", "WANDB_MODE", "WANDB_IDENTITY_TOKEN_FILE"):
        monkeypatch.delenv(name, raising=False)
    for name in ("NETRC", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR", "WANDB_CACHE_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    handler = signal.getsignal(signal.SIGINT)
    yield
    signal.signal(signal.SIGINT, handler)
    wandb.teardown()
    wandb.sdk.lib.wbauth.unauthenticate_session(update_settings=False)


def test_without_a_login_it_says_what_to_do_before_reading_data(no_account, tmp_path, capsys):
    assert main(["train", "logger=wandb", "data.path=nowhere.csv", f"out={tmp_path}/run"]) == 1
    assert "WANDB_MODE=offline" in capsys.readouterr().err and not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("server", "machine"),
    [(None, "api.wandb.ai"), ("http://wandb.invalid:8080", "wandb.invalid:8080")],
    ids=["cloud", "own"],
)
def test_a_stored_login_is_found_without_asking_the_server(server, machine, no_account, tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_SILENT", "true")  # its greeting would ask the server for the user's name
    monkeypatch.setattr("wandb.sdk.wandb_setup._WandbSetup._resolve_identity", lambda _: pytest.fail("it asked"))
    if server:
        monkeypatch.setenv("WANDB_BASE_URL", server)
    (tmp_path / "NETRC").write_text(f"machine other.invalid\n  login user\n  password {'b' * 40}\n")
    with pytest.raises(ZooError, match="needs a login"):
        check_settings({"kind": "wandb"})
    check_settings({"kind": "wandb", "mode": "offline"})
    (tmp_path / "NETRC").write_text(f"machine {machine}\n  login user\n  password {'a' * 40}\n")
    check_settings({"kind": "wandb"})


def test_one_offline_run_spans_both_stages_and_a_resume(no_account, town_file, tmp_path, monkeypatch):
    out = tmp_path / "run"
    monkeypatch.setenv("PROBE_FOLDER", str(tmp_path))
    monkeypatch.setenv("PROBE_SIGNAL", "SIGINT")
    arguments = ["model=triple_bert", "debug=smoke", "logger=wandb", "logger.mode=offline", f"data.path={town_file}"]
    arguments += [PROBED, f"out={out}"]
    assert main(["train", *arguments]) == 130
    monkeypatch.delenv("PROBE_SIGNAL")
    assert main(["train", *arguments]) == 0

    logged = [record for file in sorted(out.glob("wandb/offline-run-*/*.wandb")) for record in records(file)]
    runs = [record.run for record in logged if record.HasField("run")]
    assert len(runs) >= 2 and len({run.run_id for run in runs}) == 1
    config = {item.key: json.loads(item.value_json) for item in runs[0].config.update}
    assert config["name"] == "triple_bert" and config["scenario"]["task"] == "pooling"
    rows = [{item.key or item.nested_key[0]: item.value_json for item in record.history.item} for record in logged]
    assert [json.loads(row["epoch"]) for row in rows if "seconds" in row] == [1, 2]
    keys = {key for row in rows for key in row}
    assert {"validation/reward", "validation/service_rate", "results"} <= keys
    assert all(
        any(key.startswith(start) and part in key for key in keys)
        for start, part in [("train/", "loss"), ("train/", "q"), ("plots/", "")]
    )
    (model,) = (record.artifact for record in logged if record.artifact.type == "model")
    assert {"model.json", "weights.safetensors"} <= {entry.path for entry in model.manifest.contents}
