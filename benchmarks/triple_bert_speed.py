"""A decision and a batch-16 critic update, beside stock `BertModel`s that are fed one sample at a time.

python benchmarks/triple_bert_speed.py
"""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from statistics import median
from time import process_time
from typing import Any

import numpy as np
import torch
from lightning.pytorch import Trainer
from transformers import BertConfig, BertModel

from zoo.city import draw_days, load_city
from zoo.cli.config import read_config
from zoo.models.triple_bert.td3 import TripleBert
from zoo.rules.pooling import Myopic
from zoo.sim.rollout import rollout
from zoo.sim.scenarios import load_scenario

BATCH = 16
CITY = load_city("manhattan")
SCENARIO = load_scenario("pooling").resolve(CITY)
RNG = np.random.default_rng(0)


def cpu_ms(call: Callable[[], Any]) -> float:
    started = process_time()
    call()
    return 1000 * (process_time() - started)


def settings_of(model: str) -> dict[str, Any]:
    settings = read_config("train", [f"model={model}", "model.pretrain_epochs=0", "model.critic_batch=null"])["model"]
    return {key: value for key, value in settings.items() if key != "_target_"}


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
    actor = bert(settings["policy"]["actor"]["width"], **settings["policy"]["actor"]["bert"])
    critics = torch.nn.ModuleList(bert(**settings["critic"]) for _ in range(2))
    optimizer = torch.optim.Adam(critics.parameters())
    sizes = [(len(seen.vehicles) + len(seen.orders), matches) for seen, matches in steps]

    def update() -> None:
        for (tokens, matches), (next_tokens, next_matches) in pairwise(sizes):
            with torch.no_grad():
                run(actor, tokens), run(actor, next_tokens)
                target = torch.minimum(*(run(critic, next_matches) for critic in critics))
            sum((run(critic, matches) - target).square().mean() for critic in critics).backward()
        optimizer.step()

    with torch.no_grad():
        decision = median(cpu_ms(partial(run, actor, tokens)) for tokens, _ in sizes[:7])
    return decision, cpu_ms(update)


def ours(model: str, steps: list[tuple[Any, int]], repeats: int) -> tuple[float, float]:
    """The whole decision, pair table included, and the whole update, the working out of its targets included."""
    method = TripleBert(CITY, SCENARIO, **settings_of(model))
    method.trainer = Trainer(max_epochs=1, accelerator="cpu", logger=False, enable_checkpointing=False)
    optimizer, explorer = method.configure_optimizers(), method.explorer(RNG)
    for seen, _ in steps:
        explorer.act(seen, RNG)

    def update() -> None:
        records = method.records(explorer)
        optimizer.zero_grad()
        method.training_step(method.batch(records[:BATCH], records[1:]), 0).backward()
        method.on_before_optimizer_step(optimizer)
        optimizer.step()
        method.on_train_batch_end()

    decision = median(cpu_ms(partial(method.policy.act, replace(seen), RNG)) for seen, _ in steps[: 7 * repeats])
    return decision, median(cpu_ms(update) for _ in range(repeats))


def main() -> None:
    torch.set_num_threads(1)
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    played: list[tuple[Any, int]] = []
    simulator = next(SCENARIO.simulators(CITY, draw_days(CITY, [0])[0], 0))
    rollout(simulator, Myopic(), RNG, lambda seen, chosen, _: played.append((seen, len(chosen))))
    steps = played[5 : 6 + BATCH]
    rows = {
        "Stock BERTs, published sizes": stock("triple_bert_paper", steps),
        "Stock BERTs, our sizes": stock("triple_bert", steps),
        "`triple_bert_paper`": ours("triple_bert_paper", steps, repeats=1),
        "`triple_bert`": ours("triple_bert", steps, repeats=5),
    }
    baseline = next(iter(rows.values()))
    print("| | Decision, ms | Times faster | Critic update, ms | Times faster |\n|---|---|---|---|---|")
    for name, times in rows.items():
        cells = (f"{own:,.0f} | {base / own:.1f}" for own, base in zip(times, baseline, strict=True))
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
