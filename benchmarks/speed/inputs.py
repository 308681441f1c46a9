"""Manhattan at any size, on days that nothing was trained or tuned on."""

from dataclasses import replace
from functools import cache
from typing import Any

from zoo.city import Day, draw_days, load_city
from zoo.sim.scenarios import load_scenario

CITY = load_city("manhattan")
UNSEEN_DAY = 7000


@cache
def day_at(scale: float, number: int = 0) -> Day:
    return draw_days(CITY, [UNSEEN_DAY + number], scale)[0]


def scenario_at(task: str, scale: float, **fields: Any) -> Any:
    """The named scenario with `scale` times its fleet, for a day with as many times the orders."""
    named = load_scenario(task, **fields).resolve(CITY)
    if task == "hailing":
        return replace(named, supply=scale * named.supply)
    return replace(named, vehicles=round(scale * named.vehicles), orders_per_minute=scale * named.orders_per_minute)
