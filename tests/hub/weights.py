import json

from safetensors.torch import load_file


def is_model_of(policy, folder):
    own, stored = policy.network.state_dict(), load_file(folder / "weights.safetensors")
    return own.keys() == stored.keys() and all(own[name].equal(stored[name]) for name in own)


def described(folder):
    return json.loads((folder / "model.json").read_text())
