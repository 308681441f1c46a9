"""A callback that tests add through `trainer.callbacks`, and a script that makes several runs in one launch."""

import gc
import hashlib
import json
import os
import signal
import sys
from pathlib import Path

from lightning.pytorch import Callback

from zoo.cli.main import main
from zoo.training import checkpoint

PROBED = "trainer.callbacks=[{_target_:tests.training.probe.Probe}]"


class Probe(Callback):
    """Writes what its rank saw to $PROBE_FOLDER, and sends itself $PROBE_SIGNAL in the middle of the last epoch."""

    def setup(self, trainer, method, stage):
        self.seen, record = {}, method.record

        def spy(**values):
            for name, value in values.items():
                self.seen.setdefault(f"train/{name}", []).append(float(value.detach()))
            record(**values)

        method.record = spy

    def on_train_epoch_start(self, trainer, method):
        self.seen.clear()

    def on_train_batch_start(self, trainer, method, batch, index):
        if "PROBE_SIGNAL" in os.environ and (trainer.current_epoch + 1, index) == (trainer.max_epochs, 1):
            signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
            signal.raise_signal(getattr(signal, os.environ["PROBE_SIGNAL"]))

    def on_train_end(self, trainer, method):
        weights = hashlib.sha256(b"".join(x.detach().numpy().tobytes() for x in method.parameters())).hexdigest()
        name = f"{Path(trainer.default_root_dir).name}-{trainer.global_rank}.json"
        Path(os.environ["PROBE_FOLDER"], name).write_text(json.dumps({"weights": weights, "seen": self.seen}))


def unbroken_and_resumed(arguments, folder, name, stop="SIGTERM"):
    """Returns the exit code of the interrupted attempt."""
    os.environ["PROBE_FOLDER"] = str(folder)
    arguments = ["train", "debug=smoke", "episodes=0", PROBED, *arguments]
    assert main([*arguments, f"out={folder}/{name}-unbroken"]) == 0
    os.environ["PROBE_SIGNAL"] = stop
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        code = main([*arguments, f"out={folder}/{name}-resumed"])
    except SystemExit as exit:
        code = exit.code
    del os.environ["PROBE_SIGNAL"]
    for number, handler in handlers.items():
        signal.signal(number, handler)
    assert Path(folder, f"{name}-resumed/last.ckpt").exists() and not Path(folder, f"{name}-resumed/model").exists()
    assert main(["train", f"resume={folder}/{name}-resumed"]) == 0
    return code


if __name__ == "__main__":
    gc.freeze()
    checkpoint.MOST_TIME_SAVING = float("inf")
    for name, arguments in json.loads(sys.argv[2]).items():
        unbroken_and_resumed(arguments, sys.argv[1], name)
