"""The bodies in OpenAPI's terms. These only describe: the Python call checks, so that its messages are the reply."""

from typing import Any

from zoo.city import City
from zoo.service.calls import REQUIRED
from zoo.sim.dispatch.columns import COLUMNS
from zoo.sim.dispatch.decision import ScoreParts
from zoo.sim.dispatch.stops import KINDS

Schema = dict[str, Any]

DESCRIPTION = (
    "`{policy}` in the city `{city}`, by the rules of `{scenario}`. The service keeps no state, so each call carries "
    "the whole present. A body may have up to {max_body_mb:g} MB. Times are ISO 8601, and local without a zone."
)
ID, NUMBER, COUNT, TIME = ["string", "integer"], "number", "integer", "string"
FIELDS = {
    "vehicle_id": (ID, "It comes back as given"),
    "order_id": (ID, "It comes back as given"),
    "capacity": (COUNT, "Seats; 0 takes no order"),
    "ready_min": (NUMBER, "Minutes until the vehicle is free at this place"),
    "target_lat": (NUMBER, "Where the vehicle is driving empty"),
    "shift_end": (TIME, "The vehicle gets no ride that would outlast this time, and no move near it"),
    "passengers": (COUNT, "Each takes a seat; 1 by default"),
    "request_time": (TIME, "When the rider asked"),
    "price": (NUMBER, "By default, the city's tariff"),
    "trip_min": (NUMBER, "Your own minutes from the pick-up to the drop-off, in place of the city's"),
    "assigned_time": (TIME, "When the vehicle got this order"),
    "pickup_time": (TIME, "Left out until the pick-up"),
    "pickup_min": (NUMBER, "Minutes from now to the pick-up"),
    "kind": ("string", " or ".join(KINDS)),
    "arrival_min": (NUMBER, "Minutes from now"),
    "score": (NUMBER, "The policy's own"),
}
OPTIONAL_FIELDS = {
    *("capacity", "ready_min", "target_lat", "target_lon", "shift_end"),
    *("passengers", "price", "trip_min", "pickup_time"),
}


def _field(name: str) -> Schema:
    kind, description = FIELDS.get(name, (NUMBER, "Degrees"))
    return {"type": kind, "description": description}


def _rows(names: tuple[str, ...], description: str = "") -> Schema:
    required = [name for name in names if name not in OPTIONAL_FIELDS]
    row = {"type": "object", "properties": {name: _field(name) for name in names}, "required": required}
    return {"type": "array", "items": row, "description": description}


def _by_id(value: Schema, description: str) -> Schema:
    return {"type": "object", "additionalProperties": value, "description": description}


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties}


_STOPS = _rows(("order_id", "kind", "lat", "lon", "arrival_min"))
_REASONS = _by_id({"type": "string"}, "The reason, by id")
_SKIPPED = _object(vehicles=_REASONS, orders=_REASONS)
REQUEST = _object(
    vehicles=_rows(COLUMNS["vehicles"], "The whole fleet, busy vehicles too"),
    orders=_rows(COLUMNS["orders"], "Those that wait for a vehicle"),
    now={"type": TIME, "description": "The moment of the decision"},
    riders=_rows(COLUMNS["riders"], "Orders already assigned, each vehicle's in drop-off order"),
    seed={"type": COUNT, "description": "For a policy that draws at random"},
    window_min={"type": NUMBER, "description": "Minutes between calls. A vehicle that is free by then may be matched"},
    eta=_rows(COLUMNS["eta"], "Your own pick-up times, and the only pairs that may be matched"),
    stops=_by_id(_STOPS, "In shared rides, each vehicle's stops as an earlier answer gave them"),
    exclude=_rows(COLUMNS["exclude"], "Pairs that may not be matched, as after a driver's rejection"),
) | {"required": list(REQUIRED), "additionalProperties": False}
MATCHES = _object(
    matches=_rows(("vehicle_id", "order_id", "pickup_min", "score")),
    unmatched=_REASONS,
    skipped=_SKIPPED,
    stops=_by_id(_STOPS, "In shared rides, each matched vehicle's stops in driving order"),
    score_parts=_by_id(
        _object(**{name: {"type": NUMBER} for name in ScoreParts._fields}),
        "By order, for a policy that scores by values: score = fare - ride_cost - pickup_cost + end_value + other",
    ),
    estimated_trip_min=_by_id({"type": NUMBER}, "By order, for a trip that leaves the city"),
    dropoff_position=_by_id({"type": COUNT}, "By order, in the scenario `pooling`: the riders who get out before it"),
)
MOVES = _object(moves=_rows(("vehicle_id", "lat", "lon")), skipped=_SKIPPED)
REFUSALS = {
    "400": "The body is not JSON",
    "401": "The token is missing or wrong",
    "413": "The body is too large",
    "422": "A table or an argument is faulty",
}


def operation(city: City, answer: Schema) -> Schema:
    """With an example that lies in the city, so that the page's "Try it out" gets a match."""
    (lat, lon), (end_lat, end_lon) = city.grid.lat_lon[[len(city.grid) // 2, 0]].round(5).tolist()
    trip = {"origin_lat": lat, "origin_lon": lon, "destination_lat": end_lat, "destination_lon": end_lon}
    example = {
        "vehicles": [{"vehicle_id": "cab-1", "lat": lat, "lon": lon}],
        "orders": [{"order_id": 17, "request_time": "2024-07-01 18:29", **trip}],
        "now": "2024-07-01 18:30",
    }
    refusal = _json(_object(detail={"type": "string"}))
    responses = {status: {"description": cause, **refusal} for status, cause in REFUSALS.items()}
    return {
        "requestBody": {"required": True, **_json(REQUEST, example=example)},
        "responses": {"200": _json(answer), **responses},
    }


def _json(schema: Schema, **more: Any) -> Schema:
    return {"content": {"application/json": {"schema": schema, **more}}}
