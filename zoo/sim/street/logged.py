"""What the data shows of the real fleet, and what follows from it for the simulated one."""

from collections.abc import Sequence

import numpy as np

from zoo.arrays import Bools, Floats
from zoo.city import City, Day
from zoo.city.drivers import UNSERVED
from zoo.sim.fleet.sizing import most_rides_at_once
from zoo.sim.protocol import Outcome
from zoo.sim.street.scenario import StreetScenario, is_benchmark_day, share_to_serve
from zoo.sim.street.sharing import overlaps
from zoo.sim.tasks import LoggedDay

# The rest may be rides whose vehicle or duration went unrecorded.
NEARLY_ALL = 0.99
SPARE = 1.2  # a fleet this many times what could be busy at once is there to cover the area
ONLY_SERVED = (
    "The data is a log of served trips, so it cannot show lost demand, and no policy can earn more fares than its "
    "drivers did. What can be won is vehicles, waiting and empty km."
)


def logged_day(scenario: StreetScenario, city: City, day: Day) -> LoggedDay | None:
    if (log := day.shifts) is None:
        return None
    start, end = scenario.span(day)
    is_covered = np.ones(day.end_min, np.bool_) if day.drivers is None else np.isfinite(day.drivers.on_shift)
    is_covered[:start] = is_covered[end:] = False

    def simulated_shift_min(outcome: Outcome) -> float:
        if scenario.vehicles is None:
            return 60 * outcome.metrics["shift_hours"]
        return scenario.vehicles * int(is_covered.sum())

    def simulated_ride_min(outcome: Outcome) -> Floats:
        pickup_min, dropoff_min = outcome.pickup_min.clip(start, end), outcome.dropoff_min.clip(start, end)
        joined_min = overlaps(outcome.vehicle, pickup_min, dropoff_min)[0] if scenario.is_pooled else 0
        return dropoff_min - pickup_min - joined_min

    boarded, alighted = log.pickup_min.clip(start, end), log.dropoff_min.clip(start, end)
    joined_min = overlaps(np.where(alighted > boarded, log.served_by, UNSERVED), boarded, alighted)[0]
    aboard_min = np.nan_to_num(alighted - boarded) - joined_min  # a minute with several riders counts once
    ride_min = np.where(log.served_by == UNSERVED, np.nan, aboard_min)
    # The log's km are known only for the day as a whole.
    km = (log.empty_km, log.loaded_km) if scenario.plays_service_days else (np.nan, np.nan)
    return LoggedDay(
        is_covered,
        shift_min=float((log.end_min.clip(start, end) - log.start_min.clip(start, end)).sum()),
        ride_min=ride_min,
        earlier_ride_min=float(np.nansum(ride_min[day.minute < start])),
        simulated_shift_min=simulated_shift_min,
        empty_km=km[0],
        km=sum(km),
        names_vehicles=scenario.vehicles is None,
        simulated_ride_min=simulated_ride_min,
    )


def set_up(asked: StreetScenario, scenario: StreetScenario, city: City, days: Sequence[Day]) -> dict[str, str]:
    share = f"{scenario.cost_share:.0%} of the city's mean fare per km"
    source = share if asked.km_cost is None else "as scenario.km_cost says"
    fleet = _fleet_in_words(asked, scenario, city, days)
    lines = {"Fleet": fleet, "Cost": f"{scenario.km_cost:g} for each km driven, {source}"}
    is_sized = asked.vehicles is None and asked.supply == 1 and scenario.vehicles is not None
    if is_sized and (reach := reach_in_words(scenario, city, days)):
        lines["Fleet"] += f". {reach}"
    if too_large := sum(np.count_nonzero(scenario.seats_needed(day) > scenario.capacity) for day in days):
        lines["Parties"] = f"{too_large:,} orders have more passengers than {scenario.capacity} seats, and are lost"
    if city.platform is not None:
        lines |= service_in_words(scenario)
    elif scenario.fixed_pickup_min:
        source = "for the drive within one" if asked.fixed_pickup_min is None else "as scenario.fixed_pickup_min says"
        lines["Pick-ups"] = f"{scenario.fixed_pickup_min:g} minutes besides the drive between cells, {source}"
    return lines


def service_in_words(scenario: StreetScenario) -> dict[str, str]:
    """The fields that a platform's log may have filled, as labelled lines."""
    pickups = (
        f"{scenario.pickup_pace:g} times the roads' time, {scenario.fixed_pickup_min:g} minutes besides, and "
        f"{scenario.kerb_min:g} at the kerb, with a spread of {scenario.pickup_noise:.0%}; "
        f"from up to {scenario.max_pickup_min:g} minutes away"
    )
    if scenario.pickup_stretch != 1:
        pickups += f". Drives are {scenario.pickup_stretch:g} times those of the nearest free vehicle"
    riders = [f"wait up to {scenario.max_wait_min:g} minutes for a vehicle"]
    if scenario.patience_min is not None:
        riders.append(f"half would give up within {scenario.patience_min:g}")
    if scenario.unanswered:
        riders.append(f"{scenario.unanswered:.1%} get no driver, however many are free")
    if scenario.cancellation:
        near, far = scenario.cancel_probability(np.array([0, scenario.cancel_flat_km]))
        rise = f" from nearby, and {far:.1%} from {scenario.cancel_flat_km:g} km" if far > near else ""
        riders.append(f"{near:.1%} cancel a pick-up{rise}")
    return {"Pick-ups": pickups, "Riders": "; ".join(riders)}


def reach_in_words(scenario: StreetScenario, city: City, days: Sequence[Day]) -> str | None:
    """A sentence, if a fixed fleet is larger than the orders could ever keep busy."""
    lead_min = scenario.max_pickup_min + scenario.step_s / 60
    busy = max(most_rides_at_once(city, day, lead_min) for day in days)
    if scenario.vehicles is None or scenario.vehicles <= SPARE * busy:
        return None
    return (
        f"Reach, and not load, sets this fleet: even with the longest pick-ups, the orders never keep more than "
        f"{busy:,} busy at once. The others wait so that one is near each request."
    )


def data_limits(days: Sequence[Day]) -> list[str]:
    is_served = np.concatenate([_is_known_served(day) for day in days])
    return [ONLY_SERVED] if len(is_served) and is_served.mean() >= NEARLY_ALL else []


def _fleet_in_words(asked: StreetScenario, scenario: StreetScenario, city: City, days: Sequence[Day]) -> str:
    times = "" if asked.supply == 1 else f"{asked.supply:g} times "
    if asked.vehicles is not None:
        return f"{asked.vehicles:,} vehicles all day, as scenario.vehicles says"
    rng, sized = (
        np.random.default_rng(0),
        f"as many as nearest needs to serve about {share_to_serve(city):.0%} of the orders",
    )
    logged = [day for day in days if day.shifts is not None]
    if not logged:
        source = "the benchmark's fleet" if any(is_benchmark_day(city, day) for day in days) else sized
        return f"{len(scenario.roster(city, days[0], rng)):,} vehicles all day: {times}{source}"
    shifts = np.mean([len(scenario.roster(city, day, rng)) for day in logged])
    others = "" if len(logged) == len(days) else f"; on the {len(days) - len(logged)} days without any, {times}{sized}"
    return f"{shifts:,.0f} shifts a day: {times}the logged ones{others}"


def _is_known_served(day: Day) -> Bools:  # [orders]
    is_served = np.full(len(day), day.is_benchmark)
    if day.ride_min is not None:
        is_served |= np.isfinite(day.ride_min)
    return is_served if day.shifts is None else is_served | (day.shifts.served_by != UNSERVED)
