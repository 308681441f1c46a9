"""Policies that need no training run, by name."""

from collections.abc import Callable
from functools import lru_cache, partial
from pkgutil import resolve_name
from typing import Any

from zoo.city import City, draw_days
from zoo.city.days import SIZING_DAY
from zoo.rules.hailing import BusiestDestination, HighestPrice, RandomOrders, TVal
from zoo.rules.supply_gap import SupplyGap
from zoo.sim.hailing.log import HailingLog, first_come_log, join_logs
from zoo.sim.hailing.policy import FirstCome
from zoo.sim.hailing.scenario import HailingScenario
from zoo.sim.protocol import Policy, Scenario
from zoo.sim.scenarios import load_scenario

# The rules that read a log get about this many orders, on days drawn from the city.
LOGGED_ORDERS = 2_000_000
MOST_LOGGED_DAYS = 60

Maker = Callable[[City, Any], Policy]  # from a city and a scenario


@lru_cache(maxsize=1)
def _simulated_log(city: City, scenario: HailingScenario) -> HailingLog:
    count = min(1 + int(LOGGED_ORDERS / max(city.demand.orders_per_day, 1)), MOST_LOGGED_DAYS)
    days = draw_days(city, range(SIZING_DAY, SIZING_DAY + count))
    return join_logs([first_come_log(city, scenario, day) for day in days])


def _hailing_tval(city: City, scenario: HailingScenario, gamma: float = 0.9) -> Policy:
    return TVal.from_log(_simulated_log(city, scenario), gamma)


# These two import on use, as the rules of single vehicles bring numba, which hailing does without.
def _plain(name: str) -> Maker:
    return lambda city, scenario: resolve_name(f"zoo.rules.{name}")()


def _fitted(name: str) -> Maker:
    return lambda city, scenario: resolve_name(f"zoo.rules.{name}")(city, scenario)


# For each name, its form in each task that has one. The first is the one that it takes where nothing else decides.
RULES: dict[str, dict[str, Maker]] = {
    "first_come": {"hailing": lambda city, scenario: FirstCome()},
    "highest_price": {"hailing": lambda city, scenario: HighestPrice()},
    "busiest_destination": {"hailing": lambda city, scenario: BusiestDestination(_simulated_log(city, scenario))},
    "supply_gap": {"hailing": lambda city, scenario: SupplyGap(scenario.usual_orders(city))},
    "tval": {"hailing": _hailing_tval, "street": _fitted("street:StreetTVal")},
    "tval_tuned": {"hailing": partial(_hailing_tval, gamma=0.999)},
    "nearest": dict.fromkeys(("street", "pooling"), _plain("pooling:Nearest")),
    "myopic": {"pooling": _plain("pooling:Myopic"), "pooling_day": _plain("pooling_day:MostRequests")},
    "time_priced": {
        "pooling": _plain("pooling:TimePriced"),
        "pooling_day": _plain("pooling_day:RoutePriced"),
        "street": _plain("shared_rides:StreetTimePriced"),
    },
    "planner": {"street": _fitted("planner:Planner")},
    "polarb": {"street": _fitted("street:StreetPolarB")},
    "random": {"hailing": lambda city, scenario: RandomOrders()}
    | dict.fromkeys(("pooling", "street"), _plain("pooling:RandomPairs")),
}


def make_rule(name: str, city: City, scenario: Scenario) -> Policy:
    """The rule's form for this scenario's task, or else one that the scenario accepts."""
    forms = RULES[name]
    task = scenario.task if scenario.task in forms else next(filter(scenario.accepts, forms), next(iter(forms)))
    scenario.check_task(name, task)
    keeps_cells = task == "hailing" != scenario.task
    own = load_scenario(task).resolve(city) if keeps_cells else scenario
    policy = forms[task](city, own)
    policy.city, policy.scenario, policy.plays_in = city, own, scenario if keeps_cells else None
    return policy
