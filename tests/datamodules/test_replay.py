"""Which episodes replay keeps, and which of their steps it draws."""

import numpy as np
import pytest

from tests.triple_bert.cases import CITY, scenario_of, small_run
from zoo.datamodules.episodes import Episode
from zoo.datamodules.replay import Replay


@pytest.mark.parametrize(("matches", "shares"), [([0, 5, 2, 9], [0.1, 0.6, 0.3, 0]), ([3], [1])])
def test_a_step_is_drawn_by_its_matches_and_the_last_only_if_it_is_alone(matches, shares):
    replay = Replay(CITY, scenario_of(), [], batches_per_epoch=1, batch_size=1, minutes=None, episodes=1)
    replay.rng, episode = np.random.default_rng(0), Episode.of([{"taken": np.arange(count)} for count in matches])
    drawn = np.bincount([replay.draw_step(episode) for _ in range(4000)], minlength=len(matches))
    assert drawn / 4000 == pytest.approx(shares, abs=0.03) and np.array_equal(drawn == 0, np.equal(shares, 0))


@pytest.mark.parametrize(("share", "most", "kept"), [(1, 20, 6), (0.5, 20, 3), (1, 4, 4)])
def test_replay_keeps_a_recent_share_of_what_was_played_up_to_its_size(share, most, kept, tmp_path):
    sizes = f"datamodule={{recent_share:{share},episodes:{most},first_episodes:1,batches_per_epoch:1,minutes:2}}"
    run = small_run(tmp_path, "deeppool", sizes, "trainer.max_epochs=6", "validation.every=6")
    run.fit()
    assert len(run.source.episodes) == kept
