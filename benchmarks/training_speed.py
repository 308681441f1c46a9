"""How fast `python train.py model=triple_bert` plays and learns, beside an earlier version. Run it on an idle machine.

python -m benchmarks.training_speed 537928b          # a git ref, or a folder that holds that version
python -m benchmarks.training_speed ../old --epochs 240

Each version runs that command with no setting changed, on every core, and is stopped after `--epochs`. An epoch's time
is taken from outside, when its row appears in `metrics.csv`, so checkpoints and validation count.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from benchmarks.speed.measure import ROOT, Table, figure


class Timed(NamedTuple):
    config: dict[str, Any]
    seconds: np.ndarray  # [epochs] from the command's start to the end of each

    def rates(self, after: int, until: int) -> tuple[float, float]:
        """Steps played a minute and steps in batches a minute, between the ends of two epochs."""
        sizes = self.config["datamodule"]
        played = sizes["minutes"] * sizes.get("episodes_per_epoch", 1)
        learned = sizes["batch_size"] * sizes["batches_per_epoch"]
        epochs_a_minute = 60 * (until - after) / (self.seconds[until - 1] - self.seconds[after - 1])
        return played * epochs_a_minute, learned * epochs_a_minute

    def whole_run_seconds(self) -> float:
        """With the rest of stage 2 at the rate so far."""
        stage_one, epochs = self.config["model"]["pretrain_epochs"], self.config["trainer"]["max_epochs"]
        epoch_seconds = (self.seconds[-1] - self.seconds[stage_one - 1]) / (len(self.seconds) - stage_one)
        return self.seconds[-1] + (epochs - len(self.seconds)) * epoch_seconds


def tree_of(version: str, scratch: Path) -> Path:
    if Path(version).is_dir():
        return Path(version).resolve()
    subprocess.run(["git", "archive", "--output", scratch / "earlier.zip", version], cwd=ROOT, check=True)
    shutil.unpack_archive(scratch / "earlier.zip", scratch / "earlier")
    return scratch / "earlier"


def train(tree: Path, out: Path, *settings: str) -> subprocess.Popen:
    variables = {name: x for name, x in os.environ.items() if name != "OMP_NUM_THREADS"} | {"PYTHONPATH": str(tree)}
    command = [sys.executable, "train.py", "model=triple_bert", f"out={out}", *settings]
    return subprocess.Popen(command, cwd=tree, env=variables, stdout=subprocess.DEVNULL)


def timed(tree: Path, scratch: Path, epochs: int) -> Timed:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    if train(tree, folder / "warm-up", "debug=smoke", "episodes=0").wait():  # compiles the kernels
        sys.exit(f"Training fails in {tree}.")
    started, seconds, metrics = time.perf_counter(), [], folder / "run" / "metrics.csv"
    with train(tree, folder / "run") as process:
        try:
            while len(seconds) < epochs:
                if process.poll() is not None:
                    sys.exit(f"Training in {tree} ended after {len(seconds)} epochs.")
                time.sleep(0.05)
                rows = metrics.read_bytes().count(b"\n") - 1 if metrics.exists() else 0
                seconds += [time.perf_counter() - started] * (rows - len(seconds))
        finally:
            process.terminate()
    return Timed(yaml.safe_load((folder / "run" / "config.yaml").read_text(encoding="utf-8")), np.array(seconds))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.training_speed", description=__doc__)
    parser.formatter_class = argparse.RawTextHelpFormatter
    parser.add_argument("earlier", help="a git ref or a folder")
    parser.add_argument("--epochs", type=int, default=60, choices=(60, 100, 140, 240), help="a validation in 40")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trees = tree_of(arguments.earlier, Path(folder)), ROOT
        then, now = (timed(tree, Path(folder), arguments.epochs) for tree in trees)

    stage_one, epochs = now.config["model"]["pretrain_epochs"], arguments.epochs
    table = Table("training_speed", "Epochs", "Steps a minute", "Earlier", "Now", "Ratio")
    for stage, after, until in ((1, 1, stage_one), (2, stage_one, epochs)):
        name = f"{after + 1} to {until}, stage {stage}"
        rates = zip(("Played", "In batches"), then.rates(after, until), now.rates(after, until), strict=True)
        for kind, earlier, present in rates:
            table.add(name, kind, figure(earlier), figure(present), f"{present / earlier:.2f}")
    print(table, end="\n\n")
    earlier, present = then.whole_run_seconds(), now.whole_run_seconds()
    print(f"All epochs at these rates, with start-up: {earlier:.0f} s, now {present:.0f} s: {earlier / present:.2f}")


if __name__ == "__main__":
    main()
