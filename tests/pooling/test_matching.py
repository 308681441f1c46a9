import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from zoo.errors import ZooError
from zoo.sim.matching import best_in_groups, match


def total_of_match(matrix, rng):
    row, column = rng.permutation(np.argwhere(np.isfinite(matrix))).T
    chosen = match(row, column, matrix[row, column], matrix.shape)
    weights = matrix[row[chosen], column[chosen]]
    assert len(set(row[chosen])) == len(set(column[chosen])) == len(chosen)
    assert (weights > 0).all()
    return weights.sum()


def brute_force(matrix, used=()):
    if not len(matrix):
        return 0
    takes = [w + brute_force(matrix[1:], (*used, c)) for c, w in enumerate(matrix[0]) if c not in used and w > -np.inf]
    return max([brute_force(matrix[1:], used), *takes])


def test_equals_brute_force_with_ties_gaps_and_empty_sides():
    rng = np.random.default_rng(0)
    for _ in range(400):
        matrix = rng.integers(-2, 6, rng.integers(0, 6, 2)).astype(float)
        matrix[rng.random(matrix.shape) < 0.3] = -np.inf
        assert total_of_match(matrix, rng) == brute_force(matrix)


@pytest.mark.parametrize("shape", [(300, 40), (40, 300), (150, 150)])
@pytest.mark.parametrize("density", [0.03, 1])
@pytest.mark.parametrize("noise", [0, 0.01, 1])
def test_equals_scipy_where_all_want_the_same_partners(shape, density, noise):
    rng = np.random.default_rng(1)
    matrix = rng.normal(size=(shape[0], 1)) + rng.normal(size=shape[1]) + noise * rng.normal(size=shape)
    matrix[rng.random(shape) > density] = -np.inf
    gains = np.maximum(matrix, 0)
    assert total_of_match(matrix, rng) == pytest.approx(gains[linear_sum_assignment(gains, maximize=True)].sum())


def test_one_heavy_pair_beats_two_light_ones_and_minus_infinity_declines():
    row, column = np.array([0, 0, 1, 2]), np.array([0, 1, 0, 2])
    assert match(row, column, np.array([5, 2, 2, -np.inf]), (3, 3)).tolist() == [0]
    assert match(row, column, np.array([5, 3, 3, 0]), (3, 3)).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("row", "weight", "cause"),
    [
        ([0], [np.nan], "NaN"),
        ([0], [np.inf], "inf"),
        ([2], [1], "outside"),
        ([-1], [1], "outside"),
        ([0], [], "0 scores"),
    ],
)
def test_bad_input_is_refused(row, weight, cause):
    with pytest.raises(ZooError, match=cause):
        match(np.array(row), np.array([0]), np.array(weight), (2, 2))


@pytest.mark.parametrize("count", [0, 1, 4, 1000])
def test_best_in_groups_equals_sorting(count):
    rng = np.random.default_rng(2)
    group, merit = rng.integers(30, size=200), rng.normal(size=200)
    expected = [((group == g) & (merit > m)).sum() < count for g, m in zip(group, merit, strict=True)]
    assert best_in_groups(group, 35, merit, count).tolist() == expected
