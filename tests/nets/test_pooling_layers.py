"""The layers of the pooling networks, against their equations and against the libraries' own."""

import numpy as np
import pytest
import torch

from tests.triple_bert.cases import observations, view_of
from zoo.nets.bert import SetBert
from zoo.nets.pooling.batch import collate
from zoo.nets.pooling.heads import QKAttention
from zoo.nets.pooling.recurrent import RiderGRU, RiderLSTM


@pytest.fixture
def bert():
    torch.manual_seed(0)
    return SetBert(16, 2, 4, 32).train()


def test_bert_ignores_the_order_of_tokens(bert):
    tokens, order = torch.randn(2, 7, 16), torch.randperm(7)
    torch.testing.assert_close(bert(tokens[:, order]), bert(tokens)[:, order])


@pytest.mark.parametrize("mask", [None, torch.arange(7) < torch.tensor([[4], [7]])])
def test_bert_computes_what_the_librarys_encoder_does(bert, mask):
    tokens = torch.randn(2, 7, 16)
    expected = bert.encoder(tokens, attention_mask=None if mask is None else mask[:, None, None]).last_hidden_state
    torch.testing.assert_close(bert(tokens, mask), expected)


def test_bert_ignores_padding(bert):
    tokens = torch.randn(1, 7, 16)
    torch.testing.assert_close(bert(tokens, torch.arange(7)[None] < 4)[:, :4], bert(tokens[:, :4]))


@pytest.mark.parametrize("mask", [None, torch.ones(1, 7, dtype=torch.bool)])
def test_one_token_affects_another(bert, mask):
    tokens = torch.randn(1, 7, 16)
    changed = torch.cat([tokens[:, :-1], torch.randn(1, 1, 16)], dim=1)
    assert (bert(tokens, mask) - bert(changed, mask))[0, 0].abs().max() > 1e-2


@pytest.mark.parametrize("counts", [[2, 0, 3, 1, 3, 1], [2, 2], [0, 1]])
def test_the_recurrent_layers_read_each_vehicles_riders_as_torchs_own_do(counts):
    seen, riders = observations(vehicles=len(counts))[0], torch.randn(len(counts), 3, 5)
    frame = (
        view_of(whole_fleet=True)
        .frame(seen, seen.pairs)
        ._replace(riders=riders.numpy(), rider_count=np.array(counts, np.int8))
    )
    packed = collate([frame]).riders
    assert sorted(packed.loaded.tolist()) == np.flatnonzero(counts).tolist()
    layers = [(RiderLSTM(5, 4), torch.nn.LSTM(5, 4, bidirectional=True)), (RiderGRU(5, 4), torch.nn.GRU(5, 4))]
    for ours, torchs in layers:
        torchs.load_state_dict(ours.state_dict())
        last = [torchs(riders[vehicle, : counts[vehicle]])[1] for vehicle in packed.loaded]
        expected = torch.stack([(x[0] if isinstance(x, tuple) else x).flatten() for x in last])
        torch.testing.assert_close(ours(packed), expected)


@pytest.mark.parametrize("width", [1, 64])  # pair by pair, and as a matrix product
@pytest.mark.parametrize("squared", [False, True])
def test_qk_attention_follows_its_equation(width, squared):
    frames = collate(view_of().show(observations()[:3])[1])
    qk, vehicles, orders = (
        QKAttention(4, width, squared=squared),
        torch.randn(len(frames.vehicles), 4),
        torch.randn(len(frames.orders), 4),
    )
    key = qk.key(orders) ** 2 if squared else qk.key(orders).exp().log1p()
    table = qk.query(vehicles) @ (key / key.square().sum(dim=1, keepdim=True).sqrt()).T
    torch.testing.assert_close(qk(vehicles, orders, frames), table[frames.pair_vehicle, frames.pair_order])
