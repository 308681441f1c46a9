"""The search alone, on curves whose answer a scan of every size gives."""

import numpy as np
import pytest

from zoo.sizing.search import MOST_SEEDS, RESOLUTION, search, standard_error

LARGEST = 20_000
CURVES = {
    "dense": lambda size: min(size / 4000, 1 - 0.1 * (3600 / size) ** 6) if size > 3600 else size / 4000,
    "sparse": lambda size: 1 - 1 / (1 + (size / 20) ** 1.4),
    "stairs": lambda size: min(size // 3 / 10, 1),
    "one is enough": lambda size: 1.0,
}


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.parametrize("target", [0.5, 0.9, 0.99])
@pytest.mark.parametrize("first", [1, 50, 9000])
def test_it_finds_the_size_that_a_scan_finds_in_few_plays(name, target, first):
    curve, played = CURVES[name], set()
    answer = search(lambda size, seeds: played.add(size) or curve(size), target, first, LARGEST, 10**6, None)
    smallest = next(size for size in range(1, LARGEST) if curve(size) >= target)
    assert smallest <= answer <= smallest / (1 - RESOLUTION)
    assert len(played) <= abs(np.log2(smallest / first)) + 12


def test_it_gives_up_on_a_curve_that_levels_off_but_not_on_one_that_starts_slowly():
    played = []
    assert search(lambda size, _: played.append(size) or 0.8 - 1 / size, 0.9, 10, LARGEST, 1000, None) is None
    assert max(played) < LARGEST / 50
    assert search(lambda size, _: min((size / 1000) ** 2, 1), 0.81, 2, LARGEST, 1000, None) in range(900, 910)
    assert search(lambda size, _: size / 100, 0.9, 10, 89, 1000, None) is None


def test_a_first_seed_that_is_far_off_costs_few_further_plays():
    played = set()

    def measure(size, seeds):
        played.add(size)
        return 0.9 + 0.01 * np.log(size / (1800 if seeds == 1 else 1000))

    assert search(measure, 0.9, 500, LARGEST, 1000, 4) == pytest.approx(1000, rel=RESOLUTION)
    assert len(played) <= 18


def noisy_search(requests, seed, seeds=None):
    """The answer, and each size's share and seeds. Every request is in time by the toss of a coin."""
    played = {}

    def measure(size, seeds):
        tosses = np.random.default_rng([seed, size]).binomial(requests, CURVES["sparse"](size), 10)
        played[size] = tosses[:seeds].mean() / requests, seeds
        return played[size][0]

    return search(measure, 0.9, 30, LARGEST, requests, seeds), played


@pytest.mark.parametrize(("requests", "asked", "seeds"), [(10**6, None, 1), (1000, None, MOST_SEEDS), (1000, 7, 7)])
def test_under_noise_the_answer_and_its_neighbour_get_all_the_seeds_and_no_smaller_size_passes(requests, asked, seeds):
    for seed in range(30):
        answer, played = noisy_search(requests, seed, asked)
        assert played[answer][0] >= 0.9 and played[answer][1] == played[answer - 1][1] == seeds
        assert all(share < 0.9 for size, (share, _) in played.items() if size < answer)


def test_the_standard_error_is_about_the_spread_between_seeds():
    runs = [noisy_search(10_000, seed, 1) for seed in range(200)]
    answers = [answer for answer, _ in runs]
    errors = [standard_error({size: x for size, (x, _) in own.items()}, answer, 0.9, 10_000) for answer, own in runs]
    assert 0.6 < np.std(answers) / np.mean(answers) / np.median(errors) < 1.2
