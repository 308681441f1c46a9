"""The view that a model's settings name."""

from typing import Any

from zoo.errors import ZooError
from zoo.features.dropoff_view import DropoffView
from zoo.features.pooling import View
from zoo.features.route_view import RouteView


def view_of(routes: bool = False, dropoffs: bool = False, **settings: Any) -> View:
    if dropoffs and (routes or settings.get("published_inputs") or settings.get("neighbours")):
        raise ZooError("With routes, published_inputs or neighbours, set model.policy.view.dropoffs=false.")
    return (DropoffView if dropoffs else RouteView if routes else View)(**settings)
