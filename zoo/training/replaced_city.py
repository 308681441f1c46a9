"""Lets a run that began in an earlier release's junction city go on in today's."""

from typing import Any

from zoo.hub.replaced_city import tables_of_places
from zoo.learners.method import Method
from zoo.training.checkpoint import CheckedCheckpointIO


class JunctionsCheckpointIO(CheckedCheckpointIO):
    """Such a run's `inputs` cannot be checked, since its trips were placed at junctions that are gone."""

    def __init__(self, method: Method, inputs: str) -> None:
        super().__init__()
        self.method, self.inputs = method, inputs

    def load_checkpoint(self, path: Any, *arguments: Any, **options: Any) -> dict[str, Any]:
        checkpoint = super().load_checkpoint(path, *arguments, **options)
        saved = checkpoint["zoo"]
        if saved.get("has_earlier_junctions") and saved["inputs"] != self.inputs:
            # What it played names the earlier junctions, so the data module starts empty on every rank.
            checkpoint.pop(type(self.method.source).__qualname__, None)
            saved.update(inputs=self.inputs, other_ranks=[])
            self._replace_tables(checkpoint)
        return checkpoint

    def _replace_tables(self, checkpoint: dict[str, Any]) -> None:
        if not (tables := tables_of_places(checkpoint["state_dict"], self.method.state_dict())):
            return
        checkpoint["state_dict"].update(tables)
        for optimizer in checkpoint["optimizer_states"]:
            optimizer["state"] = {}
        if best := checkpoint["callbacks"]["Validation"]["best"]:
            best["weights"].update(tables_of_places(best["weights"], self.method.network.state_dict()))
            best["gain"] = min(best["gain"], 0.0)  # it was won with the tables that are lost
