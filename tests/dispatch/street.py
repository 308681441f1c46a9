"""Rows of users' tables on a street of nodes 2 minutes and 1 km apart, where boarding takes a minute."""

import pandas as pd

import zoo
from tests.pooling.towns import street

CITY = street()
NOW = pd.Timestamp("2024-05-06 18:30")


def rule(name, **fields):
    task = "hailing" if name in ("first_come", "highest_price") else "pooling"
    return zoo.load(name, CITY, zoo.load_scenario(task, **({"resolution": 9} if task == "hailing" else {}) | fields))


def ago(minutes):
    return NOW - pd.Timedelta(minutes=minutes)


def at(node, prefix="", city=CITY):
    return dict(zip((f"{prefix}lat", f"{prefix}lon"), city.grid.lat_lon[node].tolist(), strict=True))


def vehicle(name, node, **more):
    return {"vehicle_id": name, **at(node), **more}


def order(name, origin, destination, **more):
    return {
        "order_id": name,
        "request_time": ago(1),
        **at(origin, "origin_"),
        **at(destination, "destination_"),
        **more,
    }


def rider(name, of, origin, destination, aboard_min=None, **more):
    times = {
        "assigned_time": ago((aboard_min or 0) + 1),
        "pickup_time": None if aboard_min is None else ago(aboard_min),
    }
    return order(name, origin, destination, vehicle_id=of) | times | more


def pairs(matches):
    return dict(zip(matches["vehicle_id"].tolist(), matches["order_id"].tolist(), strict=True))
