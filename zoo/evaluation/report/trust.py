"""How far a comparison can be trusted, in a few labelled sentences."""

import numpy as np

from zoo.city.days import tariff_price
from zoo.city.tariff import Tariff
from zoo.data.dataset import FITTED_ON_TEST_DAYS, Dataset
from zoo.data.left_out import LARGE_SHARE, left_out_share, left_out_text
from zoo.evaluation.intervals import ENOUGH_DAYS, covers_days
from zoo.evaluation.report.differences import could_be_chance, has_interval
from zoo.evaluation.report.opening import share_text
from zoo.evaluation.report.standings import Standings
from zoo.evaluation.results import Results
from zoo.evaluation.wording import counted

Point = tuple[str, str]  # what it comes to, and why


def trust(results: Results, standings: Standings, dataset: Dataset) -> list[Point]:
    of_policies = tuple(f"{name} " for name in results.policies)
    points = [
        *_chance(results, standings),
        *(("A policy has a caveat.", note) for note in results.data["notes"] if note.startswith(of_policies)),
        _simulation(results),
        *(("What it cannot show.", limit) for limit in results.limits),
        *_made_up(dataset),
    ]
    if left_out_share(results.data) >= LARGE_SHARE:
        why = f"{left_out_text(results.data)} were dropped, and no figure here counts them. The data summary says why."
        points.append(("Some trips were not played.", why))
    if FITTED_ON_TEST_DAYS in results.data["notes"]:
        why = "Travel times and usual demand were fitted on the days played, which flatters a policy that plans ahead."
        points.append(("The test is not independent.", why))
    return points


def _chance(results: Results, standings: Standings) -> list[Point]:
    """The winner's lead over the runner-up."""
    if not standings.rivals:
        return []
    (winner, second), days = standings.ranked[:2], len(results.days)
    lead, more_days = results.paired[winner][second], f"Play {ENOUGH_DAYS} days or more to see if it lasts."
    own, other = (np.mean(results.samples[name][results.objective], axis=1) for name in (winner, second))
    ahead = f" “{winner}” was ahead on {np.count_nonzero(own > other)} of the {days} days." if days > 1 else ""
    if (own == other).all():
        return []
    if not has_interval(lead):
        why = f"It rests on {counted(days, 'day')}, with nothing to show how much it would vary.{ahead} {more_days}"
        return [("The lead could be chance.", why)]
    low, high = (share_text(end or 0, "+") for end in (lead["low"], lead["high"]))
    why = f"With 95% confidence, the lead of “{winner}” over “{second}” is between {low} and {high}."
    if could_be_chance(lead):
        return [("The lead could be chance.", why + ahead)]
    if covers_days(days, len(results.seeds)):
        return [("The lead holds from day to day.", why + ahead)]
    why += f" That covers only the simulator's own randomness.{ahead} {more_days}"
    return [(f"The lead is clear, but it rests on {counted(days, 'day')}.", why)]


def _simulation(results: Results) -> Point:
    error = results.data["travel_error"]
    times = "are assumed, not measured" if error is None else f"typically miss a real trip's by {error:.0%}"
    why = f"Its travel times {times}, and its drivers do as they are told."
    return "It is a simulation: trust the differences more than the totals.", why


def _made_up(dataset: Dataset) -> list[Point]:
    city, day, points = dataset.city, max(dataset.test, key=len), []
    if day.is_simulated:
        points.append(
            ("The orders are made up.", "They are drawn from the city's average day, and priced by its tariff.")
        )
    elif 2 * np.isclose(day.price, tariff_price(city, day.minute, day.origin, day.destination)).sum() > len(day):
        tariff = "a stand-in tariff, in no real currency" if city.tariff == Tariff() else "the city's fitted tariff"
        points.append(("The money is an estimate.", f"Most orders have no recorded fare, and are priced by {tariff}."))
    return points
