"""Speed of the hailing simulator, NondBREM and the hindsight bound, each beside its baseline.

python -m benchmarks.hailing
"""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import torch
from scipy.optimize import linprog
from scipy.sparse import coo_array

from tests.building import run_of
from tests.nondbrem.oracle import Oracle
from zoo import load, load_city, load_scenario
from zoo.city import draw_days
from zoo.evaluation.compare import play
from zoo.evaluation.hindsight import hindsight
from zoo.models.nondbrem.policy import order_sets
from zoo.nets.hailing_features import StateTensors
from zoo.sim.hailing.log import states_of
from zoo.sim.hailing.simulator import Episode

CITY = load_city("manhattan")
SCENARIO = load_scenario("hailing").resolve(CITY)
PAPER_FLEET = 50_000
RNG = np.random.default_rng(0)


def seconds(call: Callable[[], Any], repeats: int) -> float:
    """The median, after one call to warm up."""
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return median(times[1:])


def simulator() -> None:
    print("\n| Orders in the day | Rule | Whole day |\n|---|---|---|")
    for orders in (300_000, 3_000_000):
        scale = orders / CITY.demand.orders_per_day
        (day,), scenario = draw_days(CITY, [500], scale), replace(SCENARIO, supply=scale)
        for rule in ("first_come", "highest_price"):
            taken = seconds(partial(play, load(rule), scenario, CITY, day, 0), 5)
            print(f"| {orders:,} | `{rule}` | {1000 * taken:.0f} ms |")


def training(model: str) -> Any:
    """Whole epochs through Lightning, target updates included, against the transcription. Returns the policy."""
    days = draw_days(CITY, range(4))
    with tempfile.TemporaryDirectory() as out:
        arguments = [f"model={model}", "trainer.max_epochs=3", "validation.every=3", "datamodule.replays=1"]
        run = run_of(arguments, CITY, SCENARIO, days, days[:1], Path(out))
        run.fit()
    module, source, history = run.method, run.source, run.epochs.history
    ours = source.batch_size * source.batches_per_epoch / (history[1]["seconds"] - history[0]["seconds"])
    optimizer = torch.optim.Adam(module.network.parameters(), 1e-6)

    def transcribed_step() -> None:
        batch = source.draw()
        losses = Oracle(module, batch.states).losses(batch, torch.ones(module.heads) / module.heads)
        optimizer.zero_grad()
        (losses["td_loss"] + losses["vae_loss"] + module.eta * losses["kl"]).backward()
        optimizer.step()

    plain = source.batch_size / seconds(transcribed_step, 1)
    print(f"| `{model}` | {ours:,.0f} | {plain:,.0f} | {ours / plain:.0f} |")
    return module.policy


def decisions(policies: dict[str, Any]) -> None:
    scale = PAPER_FLEET / SCENARIO.fleet(CITY).max()
    scenario, (day,) = replace(SCENARIO, supply=scale), draw_days(CITY, [501], scale)
    world, rule = scenario.simulator(CITY, day, 0), load("first_come")
    for _ in range(scenario.fleet(CITY).argmax()):
        world.step(rule.act(world.observe(), RNG))
    seen = world.observe()
    states = states_of(seen)[0]
    print(f"\n| {PAPER_FLEET:,} vehicles, {len(seen.origin):,} orders | Decision | Q pass | Ratio |\n|---|---|---|---|")
    for name, policy in policies.items():
        actions = StateTensors(states, policy.network.scaler).actions(*order_sets(states, np.arange(len(seen.idle))))
        with torch.inference_mode():
            plain = seconds(partial(policy.network.q, actions), 30)
        whole = seconds(partial(policy.act, seen, RNG), 30)
        print(f"| `{name}` | {1000 * whole:.1f} ms | {1000 * plain:.1f} ms | {whole / plain:.1f} |")


def plain_lp(episode: Episode) -> float:
    """One variable for each order, and for the vehicles that wait and that leave in each state."""
    length, cells = episode.joiners.shape
    states, orders = length * cells, len(episode.day)
    state, arrival = np.arange(states), (episode.period + episode.periods) * cells + episode.destination
    tails = np.concatenate([episode.period * cells + episode.origin, state, state])
    heads = np.concatenate(
        [
            np.where(arrival < states, arrival, -1),
            np.where(state + cells < states, state + cells, -1),
            states + state // cells,
        ]
    )
    arcs, inside = np.arange(len(tails)), heads >= 0
    balance = coo_array(
        (np.r_[np.ones(len(tails)), -np.ones(inside.sum())], (np.r_[tails, heads[inside]], np.r_[arcs, arcs[inside]]))
    )
    bounds = np.stack([np.zeros(len(arcs)), np.where(arcs < orders, 1, np.inf)], axis=1)
    cost = np.r_[-episode.day.price, np.zeros(2 * states)]
    return -linprog(
        cost, A_eq=balance, b_eq=np.r_[episode.joiners.ravel(), -episode.leavers], bounds=bounds, method="highs"
    ).fun


def bound() -> None:
    episode = SCENARIO.simulator(CITY, draw_days(CITY, [502])[0], 0).episode
    print("\n| Hindsight for one day | Time | Income |\n|---|---|---|")
    for name, solve in {
        "Minimum-cost flow": lambda x: hindsight(x).metrics["income"],
        "HiGHS on the plain LP": plain_lp,
    }.items():
        started = time.perf_counter()
        income = solve(episode)
        print(f"| {name} | {time.perf_counter() - started:.1f} s | {income:,.0f} |")


if __name__ == "__main__":
    simulator()
    print("\n| Training, tuples a second | Ours | Per-tuple transcription | Ratio |\n|---|---|---|---|")
    decisions({model: training(model) for model in ("nondbrem", "nondbrem_paper")})
    bound()
