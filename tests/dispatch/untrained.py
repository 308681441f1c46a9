"""Small policies with random weights."""

import torch

import zoo
from zoo.settings.compose import read_config


def hailing_model(city=None, seed=0):
    from zoo.models.nondbrem.policy import NondBREMPolicy

    city = city or zoo.load_city("manhattan")
    torch.manual_seed(seed)
    q = {"embedding": 4, "hidden": [16], "twins": 1, "heads": 2, "sees_destination": True, "known_reward_gamma": 0.95}
    vae = {"features": ["destination", "minutes", "price", "one"], "hidden": 8, "latent": 2}
    policy = NondBREMPolicy(city, zoo.load_scenario("hailing", resolution=8), q, vae, 0.9, 8)
    policy.network.eval()
    return policy


def pooling_model(city=None, model="iddqn", **fields):
    from zoo.models.triple_bert.network import TripleBertPolicy
    from zoo.models.triple_bert.paper.policy import PaperPolicy

    city = city or zoo.load_city("manhattan")
    torch.manual_seed(0)
    config = read_config("train", [f"model={model}"])
    kind = PaperPolicy if model.endswith("_paper") else TripleBertPolicy
    policy = kind(city, zoo.load_scenario("pooling", **fields).resolve(city), **config["model"]["policy"])
    policy.network.eval()
    return policy
