"""The columns of the caller's tables, and which of the caller's own names stand for them."""

import logging
import re
from difflib import get_close_matches
from functools import lru_cache

from zoo.errors import ZooError

_TRIP = ("order_id", "origin_lat", "origin_lon", "destination_lat", "destination_lon", "passengers")
COLUMNS = {
    "vehicles": ("vehicle_id", "lat", "lon", "capacity", "ready_min", "target_lat", "target_lon", "shift_end"),
    "orders": (*_TRIP, "request_time", "price", "trip_min"),
    "riders": (*_TRIP, "vehicle_id", "assigned_time", "pickup_time"),
    "eta": ("vehicle_id", "order_id", "pickup_min"),
    "stops": ("vehicle_id", "order_id", "kind"),
    "exclude": ("vehicle_id", "order_id"),
}
ID_COLUMNS = ("vehicle_id", "order_id")
# What a table also holds when it is made from another one, or from an earlier answer.
CARRIED_OVER = {
    "riders": ("request_time", "price"),
    "stops": ("lat", "lon", "arrival_min"),
    "exclude": ("pickup_min", "score"),
}
SPELLINGS = {"latitude": "lat", "longitude": "lon", "lng": "lon", "minutes": "min", "mins": "min"}
# Names that can mean nothing else. Each counts only where those before it are absent.
SYNONYMS = {
    "capacity": ("seats",),
    "price": ("fare", "fare_amount"),
    "passengers": ("passenger_count", "num_passengers", "party_size"),
    "pickup_min": ("eta_min",),
}
# An optional column would be left at its default in silence. So a name is refused if, qualifiers and slips of the
# pen aside, it is one of these.
LOOKALIKES = {
    "capacity": ("capacity", "cap", "seats"),
    "ready_min": ("ready", "readymin"),
    "shift_end": ("shiftend",),
    "price": ("price", "fare"),
    "passengers": ("passengers", "pax", "party", "seats"),
    "pickup_time": ("pickup", "pickuptime", "pickedup", "boarded"),
}
QUALIFIERS = re.compile(
    r"n|num|number|of|count|size|max|total|free|available|needed|vehicle|order|passenger|seat|seating"
    r"|in|at|time|datetime|timestamp|ts|min|s|sec|secs|seconds|ms|amount|estimated?|usd|eur|cents|\d+"
)
SIMILAR = 0.8
# So is a name whose words, joined by spaces, hold all of a column's patterns.
_A_TIME = r"\b(min|s|secs?|seconds|ms|time|timestamp|ts|at|in|until|till|from|after|for|eta)\b"
PARAPHRASES = {
    "ready_min": (
        r"\b(ready|avail|available|availability|unavailable|free|busy|occupied|remaining|dropoff|drop off|eta)\b",
        _A_TIME,
        r"^(?!.*\b(since|last|total|today|shift|seats?|(available|free) (until|till|for))\b)",
    ),
    "shift_end": (
        r"\b(shift|duty)\b|^(available|free) (until|till)\b",
        r"\b(ends?|until|till|left|remaining)\b|\boff .* (at|time)\b",
        r"^(?!.*\b(lat|lon)\b)",
    ),
}

log = logging.getLogger(__name__)


@lru_cache(maxsize=256, typed=True)
def positions_of(table: str, header: tuple[object, ...]) -> dict[str, int]:
    """Where each of our columns stands in the `header`, whatever its case and punctuation."""
    plain, found = ["".join(_words(name)) for name in header], {}
    for ours in COLUMNS[table]:
        for name in (ours, *SYNONYMS.get(ours, ())):
            positions = [at for at, theirs in enumerate(plain) if theirs == name.replace("_", "")]
            positions = [at for at in positions if header[at] == name] or positions  # our own spelling wins
            if len(positions) > 1:
                both = " and ".join(str(header[at]) for at in positions)
                raise ZooError(f"{table} has more than one column {ours}: {both}.")
            if positions:
                found[ours] = positions[0]
                break
    unused = [name for at, name in enumerate(header) if at not in found.values()]
    for ours in (name for name in COLUMNS[table] if name in LOOKALIKES and name not in found):
        for theirs in unused:
            if _looks_like(theirs, LOOKALIKES[ours]) or _paraphrases(theirs, ours):
                raise ZooError(
                    f"{table} has a column {theirs}, and none named {ours}. If it means that, give it as {ours}; "
                    "if not, leave it out."
                )
    for theirs in unused:
        if theirs not in CARRIED_OVER.get(table, ()):
            _name_once(table, theirs)
    return found


@lru_cache(maxsize=4096)
def _name_once(table: str, unused: object) -> None:
    log.warning("The column %.80r of %s is not used. Those that are: %s.", unused, table, ", ".join(COLUMNS[table]))


def _words(name: object) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold()
    return [SPELLINGS.get(word, word) for word in re.findall(r"[^\W_]+", spaced)]


def _paraphrases(name: object, ours: str) -> bool:
    return ours in PARAPHRASES and all(re.search(pattern, " ".join(_words(name))) for pattern in PARAPHRASES[ours])


def _looks_like(name: object, lookalikes: tuple[str, ...]) -> bool:
    words = _words(name)
    # `passenger_id` and `pickup_lat` are near by their letters alone.
    if {"id", "name", "lat", "lon"} & set(words):
        return "".join(words) in lookalikes
    stem = "".join(word for word in words if not QUALIFIERS.fullmatch(word)) or "".join(words[:1])
    return bool(get_close_matches(stem, lookalikes, 1, SIMILAR))
