"""How two policies differ in money, orders, minutes and km, as figures and in words."""

from dataclasses import dataclass
from math import isclose

import numpy as np

from zoo.arrays import Floats
from zoo.evaluation.intervals import Estimate, estimate, served_metric
from zoo.evaluation.results import Results


@dataclass(frozen=True)
class Quantity:
    label: str
    decimals: int
    unit: str
    words: str  # with places for the `size` of a change, its `way`, and `per`, such as "a day"
    ways: tuple[str, str] = ("more", "less")
    is_cost: bool = False  # less is better


QUANTITIES = {
    "reward": Quantity("Reward {per}", 0, "", "scored {size} {way} {per}"),
    "profit": Quantity("Profit {per}", 0, "", "made {size} {way} profit {per}"),
    "income": Quantity("Fares {per}", 0, "", "took {size} {way} in fares {per}"),
    "served": Quantity("Orders served", 1, "%", "served {size} {way} of every 100 orders", ("more", "fewer")),
    "wait_min": Quantity("Mean wait", 2, " min", "picked riders up {size} minutes {way}", ("later", "sooner"), True),
    "detour_min": Quantity("Mean detour", 2, " min", "made detours {size} minutes {way}", ("longer", "shorter"), True),
    "km": Quantity("Km {per}", 0, " km", "drove {size} {way} km {per}", ("more", "fewer"), True),
    "empty_km": Quantity("Empty km {per}", 0, " km", "drove {size} {way} km empty {per}", ("more", "fewer"), True),
}


@dataclass(frozen=True)
class Difference:
    key: str
    own: float  # rounded as it is shown, like the next, so that a reader's subtraction agrees
    other: float
    change: Estimate  # paired by day and seed
    per: str  # such as "a day"

    @property
    def quantity(self) -> Quantity:
        return QUANTITIES[self.key]

    @property
    def label(self) -> str:
        return self.quantity.label.format(per=self.per)

    @property
    def is_nil(self) -> bool:
        return self.own == self.other

    @property
    def verdict(self) -> str:
        if self.is_nil:
            return "the same"
        if could_be_chance(self.change):
            return "could be chance"
        return "better" if (self.own < self.other) == self.quantity.is_cost else "worse"

    @property
    def signed(self) -> str:
        sign = "" if self.is_nil else "+" if self.own > self.other else "\N{MINUS SIGN}"
        return f"{sign}{self._size}{self.quantity.unit.replace('%', ' points')}"

    @property
    def both(self) -> str:
        return " against ".join(f"{x:,.{self.quantity.decimals}f}{self.quantity.unit}" for x in (self.own, self.other))

    @property
    def in_words(self) -> str:
        return self.quantity.words.format(size=self._size, way=self.quantity.ways[self.own < self.other], per=self.per)

    @property
    def _size(self) -> str:
        return f"{abs(self.own - self.other):,.{self.quantity.decimals}f}"


def has_interval(change: Estimate) -> bool:
    """Logged shifts leave nothing to the seed, so all seeds play alike and say no more than one."""
    return change["low"] is not None and change["high"] is not None and not isclose(change["low"], change["high"])


def could_be_chance(change: Estimate) -> bool:
    """False where there is no interval to tell."""
    return change["low"] is not None and change["high"] is not None and change["low"] <= 0 <= change["high"]


def differences(results: Results, name: str, other: str, per: str) -> list[Difference]:
    """For the quantities that the task has, the objective first."""
    own, others, found = _samples(results, name), _samples(results, other), []
    for key in own:
        means, change = [estimate(x[key])["mean"] for x in (own, others)], estimate(own[key] - others[key])
        if means[0] is not None and means[1] is not None:
            places = QUANTITIES[key].decimals
            found.append(Difference(key, round(means[0], places), round(means[1], places), change, per))
    return found


def _samples(results: Results, name: str) -> dict[str, Floats]:
    """[days, seeds] for each quantity."""
    found = results.sample_tables(name)
    found["served"] = 100 * found[served_metric(found)]
    if "profit" in found:
        del found["income"]
    if "confirmation_min" in found:
        found["wait_min"] = found["confirmation_min"] + found["pickup_min"]
    if "empty_share" in found:
        found["empty_km"] = found.pop("km") * np.array(results.samples[name]["empty_share"], float)
    return {key: found[key] for key in QUANTITIES if key in found}
