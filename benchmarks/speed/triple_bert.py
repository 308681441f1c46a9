"""A decision and a batch-16 critic update, beside stock `BertModel`s that are fed one sample at a time."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pkgutil import resolve_name
from statistics import median
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from lightning.pytorch import Trainer
from transformers import BertConfig, BertModel

from benchmarks.speed.inputs import CITY, day_at, scenario_at
from benchmarks.speed.measure import Table, at_least, cost, duration, figure
from zoo.learners.pooling.collector import Explorer
from zoo.models.triple_bert.paper import exploring
from zoo.rules.pooling import Myopic
from zoo.settings.compose import read_config
from zoo.sim.rollout import rollout

BATCH = 16
PUBLISHED = "Stock BERTs, published sizes"
RNG = np.random.default_rng(0)


def settings_of(model: str) -> dict[str, Any]:
    whole_batch = ["model.critic_batch=null", "model.critic_every=1"] if model == "triple_bert" else []
    return read_config("train", [f"model={model}", "model.pretrain_epochs=0", *whole_batch])["model"]


def stock(model: str, steps: list[tuple[Any, int]]) -> tuple[float, float]:
    """The BERTs alone, with a token for every vehicle and order: no encoders, scores, matching or actor gradient."""

    def bert(width: int, layers: int, heads: int, feed_forward: int) -> BertModel:
        sizes = {"num_hidden_layers": layers, "num_attention_heads": heads, "intermediate_size": feed_forward}
        no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
        return BertModel(
            BertConfig(hidden_size=width, **sizes, **no_dropout, vocab_size=2, max_position_embeddings=4096)
        )

    def run(network: BertModel, tokens: int) -> torch.Tensor:
        return network(inputs_embeds=torch.randn(1, tokens, network.config.hidden_size)).pooler_output

    settings = settings_of(model)
    sizes_of_actor = settings["policy"]["actor"]
    actor = bert(**{"width": sizes_of_actor["width"]} | sizes_of_actor["bert"])
    critics = torch.nn.ModuleList(bert(**settings["critic"]) for _ in range(2))
    optimizer = torch.optim.Adam(critics.parameters())
    sizes = [(len(seen.vehicles) + len(seen.orders), matches) for seen, matches in steps]

    def update(sizes: list[tuple[int, int]]) -> None:
        optimizer.zero_grad()
        for (tokens, matches), (next_tokens, next_matches) in pairwise(sizes):
            with torch.no_grad():
                run(actor, tokens), run(actor, next_tokens)
                target = torch.minimum(*(run(critic, next_matches) for critic in critics))
            sum((run(critic, matches) - target).square().mean() for critic in critics).backward()
        optimizer.step()

    update(sizes[:2])  # one sample warms up every network, and makes the optimizer's state
    with torch.no_grad():
        decision = median(cost(partial(run, actor, tokens)).seconds for tokens, _ in sizes[:7])
    return decision, cost(partial(update, sizes)).seconds


def ours(model: str, steps: list[tuple[Any, int]], repeats: int) -> tuple[float, float]:
    """The whole decision, pair table included, and the whole update, the working out of its targets included."""
    settings = settings_of(model)
    method = resolve_name(settings.pop("_target_"))(CITY, steps[0][0].scenario, **settings)
    method.trainer = Trainer(max_epochs=1, accelerator="cpu", logger=False, enable_checkpointing=False)
    method.prepare_epoch()
    optimizer, collector = method.configure_optimizers(), method.collector()
    make_records = (_our_records if model == "triple_bert" else _published_records)(method, collector, steps)

    def update() -> None:
        records = make_records()
        optimizer.zero_grad()
        method.training_step(method.batch(records[:-1], records[1:]), 1).backward()  # it moves no actor
        method.on_before_optimizer_step(optimizer)
        optimizer.step()
        method.on_train_batch_end()

    if repeats == 1:  # with more, `cost` warms up
        update()
    decision = median(cost(partial(method.policy.act, replace(seen), RNG)).seconds for seen, _ in steps[: 7 * repeats])
    return decision, cost(update, repeats).seconds


def _our_records(method: Any, collector: Any, steps: list[tuple[Any, int]]) -> Callable[[], list[Any]]:
    """The target network values a step while it is played, so that pass is made again here."""
    noise, trace = method.epoch_settings
    explorer = Explorer(collector, noise)
    with torch.inference_mode(), patch.object(explorer, "_values", wraps=explorer._values) as valuing:
        for observation, _ in steps:
            explorer.act(observation, RNG)

    @torch.inference_mode()
    def records() -> list[Any]:
        for call in valuing.call_args_list:
            explorer._values(*call.args)
        return [x.record() for x in collector.with_targets(explorer.played[RNG], method.config.discount, trace)]

    return records


def _published_records(method: Any, collector: Any, steps: list[tuple[Any, int]]) -> Callable[[], list[Any]]:
    explorer = exploring.Explorer(method.policy, collector.perturb, *method.epoch_settings)
    for observation, _ in steps:
        explorer.act(observation, RNG)
    return partial(collector.records, explorer.steps[RNG])


def triple_bert(quick: bool) -> Iterator[Table]:
    yield _table("triple_bert", quick)


def triple_bert_paper(quick: bool) -> Iterator[Table]:
    yield _table("triple_bert_paper", quick)


def _table(model: str, quick: bool) -> Table:
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    played: list[tuple[Any, int]] = []
    simulator = next(scenario_at("pooling", 0.05 if quick else 1).simulators(CITY, day_at(1), 0))
    rollout(simulator, Myopic(), RNG, lambda seen, chosen, _: played.append((seen, len(chosen))))
    steps, is_default = played[5 : 6 + (2 if quick else BATCH)], model == "triple_bert"
    rows = {PUBLISHED: stock("triple_bert_paper", steps)}
    if is_default:
        rows["Stock BERTs, our sizes"] = stock(model, steps)
    rows[f"`{model}`"] = ours(model, steps, repeats=5 if is_default else 1)
    table = Table(model, "", "Decision, times faster", "Critic update", "Times faster")
    baseline = rows[PUBLISHED] if is_default else rows.pop(PUBLISHED)
    for name, (decision, update) in rows.items():
        gains = baseline[0] / decision, baseline[1] / update
        first, second = map(at_least, gains, (2.5, 5)) if name == "`triple_bert`" else map(figure, gains)
        table.add(name, first, duration(update), second)
    return table
