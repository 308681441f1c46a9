"""Workers play the next epoch's episodes, and change nothing but the time."""

import time

import numpy as np
import psutil
import pytest
import torch
from lightning.pytorch import Callback

from tests.triple_bert.cases import small_run

SETTINGS = [
    "trainer.max_epochs=7",
    "datamodule.episodes_per_epoch=2",
    "datamodule.workers=1",
    "model.policy.actor.bert=null",
]


@pytest.fixture
def two_threads():
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(1)


class WaitForTheWorkerThenKillIt(Callback):
    def on_train_epoch_end(self, trainer, method):
        pool, deadline = method.source.pool, time.monotonic() + 300
        if trainer.current_epoch == 1:
            while not pool.is_ready and time.monotonic() < deadline:
                time.sleep(0.05)
        if trainer.current_epoch == 4:
            self.cpu_seconds, self.threads = method.source.worker_cpu_seconds, torch.get_num_threads()
            (worker,) = pool._executor._processes
            psutil.Process(worker).kill()


def test_the_weights_are_the_same_with_a_worker_without_one_and_after_its_death(tmp_path, request, caplog):
    alone = small_run(tmp_path / "alone", "triple_bert", *SETTINGS)
    alone.fit()

    request.getfixturevalue("two_threads")
    helped, meddler = small_run(tmp_path / "helped", "triple_bert", *SETTINGS), WaitForTheWorkerThenKillIt()
    helped.trainer.callbacks.append(meddler)
    helped.fit()
    assert meddler.cpu_seconds > 0 and "a worker ended unexpectedly" in caplog.text
    assert (meddler.threads, torch.get_num_threads()) == (1, 2)
    torch.testing.assert_close(helped.method.state_dict(), alone.method.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(("workers", "is_affected"), [(0, [False, True, True]), (1, [False, False, True])])
def test_with_workers_an_episode_is_played_by_the_weights_of_the_epoch_before(workers, is_affected, tmp_path):
    def returns(first_learning_rate):
        settings = [f"datamodule.workers={workers}", "datamodule.first_episodes=1", "model.pretrain_epochs=0"]
        settings += [
            "trainer.max_epochs=3",
            "datamodule.recent_share=1",
            f"model.learning_rate=[{first_learning_rate},1e-9]",
        ]
        run = small_run(tmp_path / str(first_learning_rate), "triple_bert", *settings)
        run.fit()
        return [episode.fields["returns"][0] for episode in run.source.episodes]

    pairs = zip(returns(1e-9), returns(0.01), strict=True)
    assert [not np.array_equal(*pair, equal_nan=True) for pair in pairs] == is_affected
