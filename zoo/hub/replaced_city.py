"""Brings a model that was trained in an earlier release's bundled city into the city that has replaced it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import Tensor

OTHER_ROADS = "was trained on the roads of an earlier {city}, and now plays on today's."
LOST_PLACES = "has lost what it had learned of single places there. Train it again, or fine-tune it with init=."


def with_new_hash(setting: Any, earlier: str, sha256: str) -> Any:
    """Settings name the city in which a model may trust what it knows of the map."""
    if isinstance(setting, dict):
        return {name: with_new_hash(value, earlier, sha256) for name, value in setting.items()}
    return sha256 if setting == earlier else setting


def tables_of_places(stored: Mapping[str, "Tensor"], fresh: Mapping[str, "Tensor"]) -> dict[str, "Tensor"]:
    """Stand-ins for those `stored` weights that have a row for each place, and so fewer or more rows than `fresh`.

    Where the earlier places lay is not known, so each of today's gets the mean row. Indices are taken from `fresh`.
    """
    tables = {}
    for name in stored.keys() & fresh.keys():
        then, now = stored[name], fresh[name]
        if then.shape != now.shape and then.shape[1:] == now.shape[1:]:
            tables[name] = (then.mean(dim=0).expand_as(now) if then.is_floating_point() else now).clone()
    return tables
