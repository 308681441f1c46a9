"""Policies that need no training run, by name."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from zoo.city import City, draw_days
from zoo.rules.hailing import BusiestDestination, HighestPrice, TVal
from zoo.sim.hailing.log import HailingLog, first_come_log, join_logs
from zoo.sim.hailing.policy import FirstCome
from zoo.sim.hailing.scenario import SIZING_DAY, HailingScenario
from zoo.sim.protocol import Policy

# The rules that read a log get about this many orders, on days drawn from the city.
LOGGED_ORDERS = 2_000_000
MOST_LOGGED_DAYS = 60


@lru_cache(maxsize=1)
def _simulated_log(city: City, scenario: HailingScenario) -> HailingLog:
    count = min(1 + int(LOGGED_ORDERS / max(city.demand.orders_per_day, 1)), MOST_LOGGED_DAYS)
    days = draw_days(city, range(SIZING_DAY, SIZING_DAY + count))
    return join_logs([first_come_log(city, scenario, day) for day in days])


def _pooling() -> Any:
    from zoo.rules import pooling  # brings numba, which hailing does without

    return pooling


# Name: task, and a function of city and scenario.
RULES: dict[str, tuple[str, Callable[[City, Any], Policy]]] = {
    "first_come": ("hailing", lambda city, scenario: FirstCome()),
    "highest_price": ("hailing", lambda city, scenario: HighestPrice()),
    "busiest_destination": ("hailing", lambda city, scenario: BusiestDestination(_simulated_log(city, scenario))),
    "tval": ("hailing", lambda city, scenario: TVal.from_log(_simulated_log(city, scenario))),
    "tval_tuned": ("hailing", lambda city, scenario: TVal.from_log(_simulated_log(city, scenario), gamma=0.999)),
    "nearest": ("pooling", lambda city, scenario: _pooling().Nearest()),
    "myopic": ("pooling", lambda city, scenario: _pooling().Myopic()),
    "time_priced": ("pooling", lambda city, scenario: _pooling().TimePriced()),
}


def make_rule(name: str, city: City, scenario: Any) -> Policy:
    policy = RULES[name][1](city, scenario)
    policy.city, policy.scenario = city, scenario
    return policy
