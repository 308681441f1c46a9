import math

import numpy as np
import pytest
import torch

from zoo.learners.hailing.losses import distribution_gap
from zoo.learners.polyak import polyak_update
from zoo.models.nondbrem.losses import mix_heads, mix_twins, td_loss, vae_loss
from zoo.models.nondbrem.similarity import best_cosine, kept_sizes
from zoo.nets.segments import log_softmax_in_groups

T = torch.tensor


def test_vae_loss():
    loss = vae_loss(T([[1.0, 2.0]]), T([[0.0, 4.0]]), mean=T([[3.0]]), log_std=T([[math.log(2)]]))
    assert loss.item() == pytest.approx(1 + 4 + (9 + 4 - 1) / 2 - math.log(2))


def test_mixing():
    assert mix_heads(T([[4.0, 8.0]]), T([0.25, 0.75])).tolist() == [7]
    assert mix_twins(T([[8.0, 4.0]]), 0.75).tolist() == [5]


def test_td_loss():
    assert td_loss(T([[0.5], [3.0]]), T([0.0, 0.0]), huber=1.0).item() == (0.125 + 2.5) / 2
    assert td_loss(T([[1.0, 4.0], [2.0, 2.0]]), T([2.0, 2.0]), huber=None).item() == (1 + 4) / 2


def test_the_softmax_is_per_cell_and_survives_large_values():
    pi = log_softmax_in_groups(T([500.0, 5.0, 500 + math.log(3)]), T([0, 2, 0]), groups=3).exp()
    assert pi.tolist() == pytest.approx([0.25, 1, 0.75], abs=1e-4)


def test_a_polyak_update_moves_the_target_alone():
    online, target = [T([4.0], requires_grad=True), T([0.0, 8.0])], [T([0.0]), T([4.0, 4.0])]
    polyak_update(online, target, tau=0.25)
    assert [x.tolist() for x in (*online, *target)] == [[4], [0, 8], [1], [3, 5]]


def test_the_kl_term_and_its_gradient_per_destination():
    pi, dispatched = T([0.25, 0.75], requires_grad=True), 4
    gap = distribution_gap(dispatched * pi, T([0, 1]), present=T([1.0, 3.0, 2.0]), next_orders=T([3.0, 1.0, 0.0]))
    gap.backward()
    assert gap.item() == pytest.approx(0.75 * math.log(0.75 / 0.2) + 0.25 * math.log(0.25 / 0.6))
    assert pi.grad.tolist() == pytest.approx([4 * (1 / 10 - 0.75 / 2), 4 * (1 / 10 - 0.25 / 6)])


def test_the_filter_keeps_ceil_beta_n():
    orders, idle = np.array([110, 25, 20, 20, 0]), np.array([5, 5, 19, 40, 3])
    assert kept_sizes(orders, idle, 0.9).tolist() == [99, 23, 19, 20, 0]


def test_an_order_is_compared_with_its_own_states_samples_only():
    vectors = np.array([[1, 0], [0.6, 0.8], [1, 0]], dtype=np.float32).T.copy()
    samples = np.array([[0, 1], [0.8, 0.6], [-0.6, 0.8]], dtype=np.float32).T.copy()
    assert best_cosine(vectors, np.array([0, 2, 3]), samples, np.array([0, 2, 3])) == pytest.approx([0.8, 0.96, -0.6])
