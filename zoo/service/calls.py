"""From a request's JSON to the arguments of the Python call, and from its table to the reply."""

from codecs import BOM_UTF8
from typing import Any

import pandas as pd
from pydantic_core import from_json, to_json

from zoo.errors import ZooError

REQUIRED = ("vehicles", "orders", "now")
OPTIONAL = ("riders", "seed", "window_min", "eta", "stops", "exclude")


class NotJSON(ZooError):
    pass


def arguments_of(body: bytes | bytearray) -> dict[str, Any]:
    """A key whose value is null counts as left out."""
    try:
        given = from_json(body.removeprefix(BOM_UTF8))  # it keeps whole numbers exact at any size
    except ValueError as error:
        raise NotJSON(f"The body is not JSON in UTF-8: {error}.") from None
    if not isinstance(given, dict):
        raise ZooError(f"The body must be a JSON object with the keys {', '.join(REQUIRED)}.")
    if unknown := [key for key in given if key not in (*REQUIRED, *OPTIONAL)]:
        raise ZooError(f"Unknown key {unknown[0]!r:.80}. The keys are {', '.join(REQUIRED + OPTIONAL)}.")
    if missing := [key for key in REQUIRED if given.get(key) is None]:
        raise ZooError(f"The body has no {missing[0]}.")
    return {key: value for key, value in given.items() if value is not None}


def matches_json(matches: pd.DataFrame) -> bytes:
    return to_json({"matches": _rows(matches), "stops": {}} | matches.attrs, inf_nan_mode="null")


def moves_json(moves: pd.DataFrame) -> bytes:
    return to_json({"moves": _rows(moves)} | moves.attrs)


def _rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    """As `to_dict("records")`, in a third of its time."""
    names = table.columns.tolist()
    return [dict(zip(names, row, strict=True)) for row in zip(*(table[name].tolist() for name in names), strict=True)]
