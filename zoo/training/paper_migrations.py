"""In releases 0.1 and 0.2, the published Triple-BERT shared its classes and settings with our version."""

from typing import Any

from zoo.hub.kinds import is_published_triple_bert

EARLIER = "zoo.models.triple_bert.paper."
STORED = "zoo.models.stored.triple_bert_paper."


def give_its_own_settings(config: dict[str, Any]) -> None:
    model, source = config["model"], config["datamodule"]
    name = model["_target_"].removeprefix(EARLIER)
    if name not in ("stage1.PaperIDDQN", "stage2.PublishedTD3", "both_stages.PaperTripleBert"):
        return
    for key in ("trace", "vehicle_noise", "shared_weight", "price_share", "marginal", "sample"):
        model.pop(key, None)
    if critic_batch := model.pop("critic_batch", None):
        source["batch_size"] = min(source["batch_size"], critic_batch)

    policy = model["policy"]
    view, actor = policy["view"], policy["actor"]
    # Stage 1 now always may decline, and stage 2 if it has a value for waiting.
    declines_as_now = policy["may_decline"] == (actor["bert"] is None or actor.get("wait_head", True))
    has_usual_policy = view.get("shortlist", 10) is None and declines_as_now
    if name == "stage2.PublishedTD3":
        model["_target_"] = STORED + "DoubleDQNFirst"
    elif not (has_usual_policy and is_published_triple_bert(policy)):
        model["_target_"] = STORED + "WithEarlierPolicy"
    else:
        del actor["pair_width"]
        defaults = {"qk_normalised": True, "dueling": False}
        model["_target_"] = "zoo.models.triple_bert.paper.module.PaperTripleBert"
        model["policy"] = {"view": {"authors_units": view["authors_units"]}, "actor": defaults | actor}
        if "critic" in model:
            model.update(baseline_draws=0, critic_prior=False)


def give_its_own_state(checkpoint: dict[str, Any]) -> None:
    import torch

    # Steps with the published inputs, which give a pair none, had empty tables as wide as our version's.
    for source in (*checkpoint.values(), *checkpoint["zoo"]["other_ranks"]):
        for episode in source.get("episodes", ()) if isinstance(source, dict) else ():
            if "pairs" in episode and episode["pairs"][0].shape[1] == 0 and episode["vehicles"][0].shape[1] == 6:
                for name in ("zones", "fleet"):
                    table, sizes = episode[name]
                    episode[name] = table if len(table) else table.reshape(0, 0), sizes

    if "TransitionReplay" not in checkpoint:
        return
    state = checkpoint["state_dict"]
    state.setdefault("_extra_state", torch.tensor(0))  # `pretrain_epochs`, which stage 1 alone did not store

    # The critics had a head for each pair, which was never read.
    if critics := [name for name in state if name.startswith("critics.")]:
        _, group = checkpoint["optimizer_states"][0]["param_groups"]
        numbers = dict(zip(critics, group["params"], strict=True))
        for name in (name for name in critics if ".pair." in name):
            del numbers[name], state[name], state[f"target_{name}"]
        group["params"] = list(numbers.values())
