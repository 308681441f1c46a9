"""A sizing in plain sentences and in tables of text, for the terminal and the page alike."""

import math
from dataclasses import replace

from zoo.data.left_out import LARGE_SHARE, left_out_share, left_out_text
from zoo.data.summary import dropped_text
from zoo.evaluation.wording import counted
from zoo.sizing.delays import REAL_DELAYS
from zoo.sizing.results import Option, Service, Sizing

# Later days may fall this far short of the target before the answer is said not to hold.
TOLERANCE = 0.02
# Seeds that could move the answer by more than this share are worth a warning.
LOOSE = 0.05
MOST_CAUSES = 3
CAUSES = {
    "cancelled": "are cancelled by the rider (scenario.cancellation)",
    "unanswered": "get no driver however many are free, as in your log (scenario.unanswered)",
    "gave_up": "are given up before the first decision (scenario.patience_min)",
    "slow_pickup": "have a vehicle near enough, but its pick-up runs late (scenario.pickup_noise, and the minutes of "
    "scenario.fixed_pickup_min and .kerb_min; try a longer within_min)",
    "party_too_large": "are parties with more passengers than a vehicle has seats (raise seats)",
    "between_decisions": "run out of time before the next decision (lower scenario.step_s from {step_s})",
    "nobody_on_shift": "come when no logged vehicle is on shift (try fleet=all_day)",
    "passed_over": "have a vehicle in reach, but the policy declines them or sends another (try 'policies=[nearest]')",
    "out_of_reach": "start too far from every free vehicle (with scenario.idle={idle} and pick-ups of up to "
    "{max_pickup_min:g} minutes; try a longer within_min, or a smaller area with data.bbox)",
}
COLUMNS = {
    "vehicles": ("vehicles", ","),
    "supply": ("of logged shifts", ".1%"),
    "on_time": ("in time", ".2%"),
    "service_rate": ("served at all", ".1%"),
    "wait_min": ("wait min", ".2f"),
    "occupancy": ("occupancy", ".1%"),
    "empty_share": ("empty km", ".1%"),
    "km": ("km a day", ",.0f"),
    "seeds": ("seeds", ","),
}
Cells = tuple[list[str], list[list[str]]]  # headings and rows


def answer(sizing: Sizing) -> list[str]:
    """The first sentence is the headline."""
    best, *others = sizing.options
    if best.vehicles is None:
        reasons = [_why_not(sizing, option) for option in sizing.options]
        return [f"No fleet picks up {promise(sizing)}.", *reasons, *_not_played(sizing, best)]
    picks = "pick" if best.supply is not None or best.vehicles > 1 else "picks"
    sentences = [f"{fleet_size(best.chosen)} {picks} up {promise(sizing)}.", *_range(sizing, best)]
    sentences += [_what_was_played(sizing, best)]
    sentences += _not_played(sizing, best)
    if best.reach:
        sentences.append(f"{best.reach} A longer within_min, or a smaller area with data.bbox, would take fewer.")
    for option in others:
        name = f"With {described(sizing, option)}"
        is_met = option.vehicles is not None
        sentences.append(f"{name}, it takes {fleet_size(option.chosen)}." if is_met else _why_not(sizing, option))
    return [*sentences, _later_days(sizing, best)]


def cautions(sizing: Sizing) -> list[str]:
    best, scenario = sizing.options[0], sizing.scenario
    points = []
    if best.standard_error is not None and 2 * best.standard_error > LOOSE:
        points.append(
            f"Few requests decide this answer, so another seed could move it by about {2 * best.standard_error:.0%}. "
            "More days or more episodes narrow that."
        )
    hours = {hour: share for hour, share in enumerate(best.chosen.by_hour) if share is not None}
    days = {day: share for day, share in best.chosen.by_day.items() if share is not None}
    hour, day = min(hours, key=hours.__getitem__), min(days, key=days.__getitem__)
    worst_day = f" The worst day, {day}, has {floored_percent(days[day])}." if len(days) > 1 else ""
    worst_hour = (
        f" In the worst hour, from {hour:02d}:00, it is {floored_percent(hours[hour])}." if len(hours) > 1 else ""
    )
    points.append(f"The share is over all requests together.{worst_hour}{worst_day}")
    if sizing.logged_wait_min is not None and best.chosen.wait_min is not None:
        points.append(
            f"Your riders waited {sizing.logged_wait_min:.1f} minutes on average, and this fleet's wait "
            f"{best.chosen.wait_min:.1f}."
        )
    points.append(
        "Pick-up times are estimates. Had every pick-up come a minute later, the share would be "
        f"{floored_percent(best.chosen.on_time_if_slower)}. They also depend on the size of the city's cells, so "
        "compare fleets only in one city."
    )
    points.append(
        f"Riders wait up to {scenario['max_wait_min']:g} minutes for a vehicle, and a pick-up is up to "
        f"{scenario['max_pickup_min']:g} minutes away. One who is fetched late counts as missed. Drivers "
        "follow every instruction and take no breaks, so allow for those."
    )
    return [*points, "Riders whom the real fleet turned away are missing, unless the data lists them."]


def promise(sizing: Sizing) -> str:
    minutes = counted(sizing.target.within_min, "minute")
    share = f"{round(100 * sizing.target.served, 6):g}%"
    if left_out_share(sizing.data) < LARGE_SHARE:
        return f"{share} of all requests within {minutes}"
    return f"{share} of the requests within {minutes}, leaving out {left_out_text(sizing.data)} that cannot be played"


def fleet_size(service: Service) -> str:
    vehicles = counted(service.vehicles, "vehicle")
    return vehicles if service.supply is None else f"{service.supply:.1%} of the logged shifts ({vehicles} at the peak)"


def label(sizing: Sizing, option: Option) -> str:
    """The seats are named only where some option has several."""
    shares_rides = any(other.seats > 1 for other in sizing.options)
    return f"{option.policy} and {counted(option.seats, 'seat')}" if shares_rides else option.policy


def described(sizing: Sizing, option: Option) -> str:
    return label(sizing, replace(option, policy=f"the policy “{option.policy}”"))


def floored_percent(share: float) -> str:
    """Rounded down, so that a share which misses the target never reads as meeting it."""
    return f"{math.floor(1000 * share + 1e-9) / 10:.1f}%"


def curve_cells(sizing: Sizing, option: Option) -> Cells:
    columns = {key: column for key, column in COLUMNS.items() if key != "supply" or sizing.logged_peak is not None}
    columns["on_time"] = f"within {sizing.target.within_min:g} min", COLUMNS["on_time"][1]
    rows = [
        [
            "" if (value := getattr(service, key)) is None else format(value, style)
            for key, (_, style) in columns.items()
        ]
        for service in option.curve
    ]
    return [heading for heading, _ in columns.values()], rows


def _range(sizing: Sizing, bare: Option) -> list[str]:
    if (delayed := sizing.with_delays) is None:
        return []
    why = "That is with the bare travel times, as the data does not show how pick-ups go."
    minutes = REAL_DELAYS["kerb_min"] + max(REAL_DELAYS["fixed_pickup_min"], sizing.scenario["fixed_pickup_min"])
    delays = (
        f"With a real platform's delays, about {minutes:.1f} minutes to set off, find the rider and wait at the kerb,"
    )
    same = next(service for service in delayed.curve if service.vehicles == bare.vehicles)
    delays += f" that fleet reaches {floored_percent(same.on_time)}, and"
    if delayed.vehicles is None:
        reached = f"{fleet_size(delayed.chosen)} reached {floored_percent(delayed.chosen.on_time)}"
        return [f"{why} {delays} none meets the target: {reached}."]
    span = " to ".join(f"{size:,}" for size in sorted((bare.chosen.vehicles, delayed.vehicles)))
    return [f"{why} {delays} the target takes {fleet_size(delayed.chosen)}. So plan for {span}."]


def _what_was_played(sizing: Sizing, option: Option) -> str:
    service, fleet = option.chosen, "on shift all day"
    if sizing.logged_peak is not None:
        fleet = f"where the log has {sizing.logged_peak:,} at the peak"
    return (
        f"That is the smallest such fleet, {fleet}, with {described(sizing, option)}: it reached "
        f"{floored_percent(service.on_time)} on {_span(sizing.days)}, "
        f"with {service.requests_a_day:,.0f} requests a day."
    )


def _not_played(sizing: Sizing, option: Option) -> list[str]:
    if not sizing.left_out:
        return []
    at_least = option.chosen.on_time * (1 - left_out_share(sizing.data))
    return [
        f"{left_out_text(sizing.data)} were dropped ({dropped_text(sizing.left_out)}), and would need vehicles too. "
        f"Counted as missed, they bring the share down to {floored_percent(at_least)}."
    ]


def _later_days(sizing: Sizing, option: Option) -> str:
    if (check := option.check) is None:
        return "It was not checked on later days. Give more than a week of trips, or keep some back with check_days."
    growth = check.requests_a_day / option.chosen.requests_a_day - 1
    requests = "as many" if abs(growth) < 0.005 else f"{abs(growth):.0%} {'more' if growth > 0 else 'fewer'}"
    shortfall = sizing.target.served - check.on_time
    verdict = "holds" if shortfall <= 0 else "nearly holds" if shortfall <= TOLERANCE else "does not hold"
    return (
        f"The answer {verdict} on later days: the same fleet reached {floored_percent(check.on_time)} on "
        f"{_span(sizing.check_days)}, which took no part in the search and had {requests} requests a day."
    )


def _why_not(sizing: Sizing, option: Option) -> str:
    causes = list(option.misses.items())[:MOST_CAUSES]
    reasons = "; ".join(f"{share:.2%} {CAUSES[cause].format(**sizing.scenario)}" for cause, share in causes)
    reached = floored_percent(option.chosen.on_time)
    largest = f"the largest fleet that was tried, {fleet_size(option.chosen)}, reached {reached}"
    return f"With {described(sizing, option)}, {largest}." + (f" Of all requests, {reasons}." if causes else "")


def _span(days: list[str]) -> str:
    return days[0] if len(days) == 1 else f"the {len(days)} days from {days[0]} to {days[-1]}"
