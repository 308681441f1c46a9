from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.made_up import day_of
from tests.triple_bert.cases import CITY, PAIR_HEAD, observations, scenario_of, shaken, small_run
from zoo.city import draw_days, load_city
from zoo.features.places import zone_of_nodes
from zoo.features.pooling import View
from zoo.models.triple_bert.critics import Critic
from zoo.models.triple_bert.policy import TripleBertPolicy
from zoo.nets.bert import SetBert
from zoo.nets.pooling.batch import collate
from zoo.nets.pooling.heads import QKAttention
from zoo.nets.pooling.recurrent import RiderGRU, RiderLSTM
from zoo.nets.segments import Segments
from zoo.sim.pooling import Orders, Riders, Vehicles
from zoo.sim.rollout import rollout

RNG = np.random.default_rng(0)


@pytest.fixture(scope="module", params=["iddqn", "triple_bert", f"triple_bert {PAIR_HEAD}"])
def policy(request, tmp_path_factory):
    return shaken(small_run(tmp_path_factory.mktemp("run"), *request.param.split()).method.policy)


@pytest.fixture
def bert():
    torch.manual_seed(0)
    return SetBert(16, 2, 4, 32).train()


def frame_of(policy, observation):
    return policy.view.frame(observation, policy.view.candidates(observation))


def selected(record, rows):
    return type(record)(*(x[rows] for x in vars(record).values()))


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
    frame = View().frame(seen, seen.pairs)._replace(riders=riders.numpy(), rider_count=np.array(counts, np.int8))
    packed = collate([frame]).riders
    assert sorted(packed.loaded.tolist()) == np.flatnonzero(counts).tolist()
    layers = [(RiderLSTM(5, 4), torch.nn.LSTM(5, 4, bidirectional=True)), (RiderGRU(5, 4), torch.nn.GRU(5, 4))]
    for ours, torchs in layers:
        torchs.load_state_dict(ours.state_dict())
        last = [torchs(riders[vehicle, : counts[vehicle]])[1] for vehicle in packed.loaded]
        expected = torch.stack([(x[0] if isinstance(x, tuple) else x).flatten() for x in last])
        torch.testing.assert_close(ours(packed), expected)


def test_a_critic_judges_each_matching_alone_even_an_empty_one():
    torch.manual_seed(0)
    critic, matched, sizes = Critic(5, 0, 8, 1, 2, 16), torch.randn(7, 5), [3, 0, 4]
    for weights in critic.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    alone = [critic(own.flip(0)[None], None, torch.ones(1, len(own), dtype=torch.bool)) for own in matched.split(sizes)]
    sets = Segments.of(np.array(sizes))
    team, pairs = critic(sets.pad(matched), None, sets.mask)
    torch.testing.assert_close(team, torch.cat([own for own, _ in alone]))
    torch.testing.assert_close(sets.unpad(pairs), torch.cat([own[0].flip(0) for _, own in alone]))
    assert len(set(team.tolist())) == 3


@pytest.mark.parametrize("width", [1, 64])  # pair by pair, and as a matrix product
@pytest.mark.parametrize("squared", [False, True])
def test_qk_attention_follows_its_equation(policy, width, squared):
    frames = collate([frame_of(policy, observation) for observation in observations()[:3]])
    qk, vehicles, orders = (
        QKAttention(4, width, squared=squared),
        torch.randn(len(frames.vehicles), 4),
        torch.randn(len(frames.orders), 4),
    )
    key = qk.key(orders) ** 2 if squared else qk.key(orders).exp().log1p()
    table = qk.query(vehicles) @ (key / key.square().sum(dim=1, keepdim=True).sqrt()).T
    torch.testing.assert_close(qk(vehicles, orders, frames), table[frames.pair_vehicle, frames.pair_order])


def test_a_decision_scores_pairs_as_an_update_does(policy, monkeypatch):
    monkeypatch.setattr("zoo.nets.pooling.heads.BLOCK_PAIRS", 7)
    frames = collate([frame_of(policy, observation) for observation in observations()[:3]])
    assert len(frames.pairs) > max(7, len(frames.vehicles), len(frames.orders))
    with torch.inference_mode():
        decided = policy.network(frames).score
    torch.testing.assert_close(decided, policy.network(frames).score)


def test_a_batch_scores_as_its_frames_do_alone(policy):
    seen = observations()
    no_orders = replace(seen[2], orders=selected(seen[2].orders, slice(0)))
    mixed = [seen[1], no_orders, seen[7], observations(vehicles=1)[4], observations(vehicles=25)[5]]
    frames = [frame_of(policy, observation) for observation in mixed]
    together, alone = policy.network(collate(frames)), [policy.network(collate([frame])) for frame in frames]
    torch.testing.assert_close(together.score, torch.cat([own.score for own in alone]), atol=1e-3, rtol=1e-4)
    torch.testing.assert_close(together.wait, torch.cat([own.wait for own in alone]), atol=1e-3, rtol=1e-4)


def test_renumbering_the_fleet_changes_no_score(policy):
    seen, order = observations()[3], RNG.permutation(12)
    renumbered = replace(seen, vehicles=selected(seen.vehicles, order), riders=selected(seen.riders, order), stops=None)
    tables = [own.pairs.dense(policy.merit(policy.view.frame(own, own.pairs))) for own in (seen, renumbered)]
    assert tables[0].any()
    np.testing.assert_allclose(tables[0][order], tables[1], atol=1e-3)


def test_only_the_bert_lets_one_order_change_the_score_of_another(policy):
    seen = observations()[1]
    orders = Orders(np.array([0, 1]), np.array([3, 2]), np.ones(2), np.ones(2), np.zeros(2))
    both = [replace(seen, orders=own) for own in (orders, replace(orders, origin=np.array([0, 5])))]
    vars(both[1])["order_direct_min"] = both[0].order_direct_min  # every model is told the fleet's whole load
    scores = [policy.network(collate([policy.view.frame(own, own.pairs)])).score[own.pairs.order == 0] for own in both]
    assert torch.allclose(*scores, atol=1e-4) == (policy.network.context is None)


def test_no_model_reads_the_episodes_clock(policy):
    seen = observations()[3]
    now, later = (policy.merit(frame_of(policy, own)) for own in (seen, replace(seen, elapsed_min=25.0)))
    assert np.array_equal(now, later)


def test_no_model_takes_an_order_at_a_loss(policy):
    seen = observations(base_reward=-1000.0, vehicles=25)[1]
    assert len(seen.orders) > 0
    assert len(policy.act(seen, RNG)) == 0


@pytest.mark.parametrize(("vehicles", "capacity"), [(1, 1), (60, 6)])
def test_a_model_runs_on_another_city_fleet_and_capacity(policy, vehicles, capacity):
    city = load_city("manhattan")
    scenario = scenario_of(city, vehicles=vehicles, capacity=capacity, start_minute=1080, base_reward=50.0)
    simulator = next(scenario.simulators(city, draw_days(city, [0], scale=0.05)[0], 0))
    assert rollout(simulator, policy, RNG).metrics["service_rate"] > 0


def test_nothing_is_matched_without_orders_or_vehicles(policy):
    simulator = next(scenario_of().simulators(CITY, day_of([(500, 0, 1, 5)]), 0))
    assert len(policy.act(simulator.observe(), RNG)) == 0
    nobody = {"vehicles": Vehicles(*np.zeros((3, 0))), "riders": Riders(*np.zeros((5, 0, 1)))}
    assert len(policy.act(replace(observations()[1], **nobody, stops=None), RNG)) == 0


def test_threads_and_a_rebuilt_policy_decide_alike(policy):
    rebuilt, seen = TripleBertPolicy(CITY, policy.scenario, **policy.settings), observations()
    rebuilt.network.load_state_dict(policy.network.state_dict())
    with ThreadPoolExecutor(4) as threads:
        scores = list(threads.map(lambda own: rebuilt.act(own, RNG).score.tolist(), seen))
    assert any(scores)
    assert scores == [policy.act(own, RNG).score.tolist() for own in seen]


def test_zones_cover_a_city_and_never_outnumber_its_nodes():
    assert set(zone_of_nodes(load_city("manhattan"), 32)) == set(range(32))
    assert sorted(zone_of_nodes(CITY, 32)) == list(range(6))
