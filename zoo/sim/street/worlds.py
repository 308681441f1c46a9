"""A world is a city, a scenario and a day. Generated ones vary all that a model should not come to count on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from zoo.city import DAY_MIN, City, Day, draw_days
from zoo.city.demand import SLOTS
from zoo.city.drivers import UNSERVED, Shifts
from zoo.city.generated import draw_traits, generate_city, log_uniform, with_orders
from zoo.sim.fleet.sizing import busiest_hours_vehicles
from zoo.sim.scenarios import load_scenario
from zoo.sim.street.scales import driving_within_cells_min
from zoo.sim.street.scenario import StreetScenario

MOST_ORDERS = 120_000  # of a larger day, only some hours are played
SHORTEST_WINDOW_MIN = 180
# Of the worlds, the share that has each of these.
LARGE, SHIFTS, SLOW_PICKUPS, OTHER_LIMITS, HARDER, MISJUDGED = 0.08, 0.3, 0.4, 0.2, 0.15, 0.12


class World(NamedTuple):
    city: City
    scenario: StreetScenario
    day: Day


def generate_world(number: int, city: City | None = None, most_vehicles: int = 20_000) -> World:
    """The same number gives the same world. It plays in a generated city, or in this one with any other demand."""
    rng = np.random.default_rng([number, 7])
    city = city or generate_city(f"generated city {number}", draw_traits(rng), rng)
    vehicles = round(log_uniform(rng, 3000, 20_000) if rng.random() < LARGE else log_uniform(rng, 5, 3000))
    vehicles = min(vehicles, most_vehicles)
    supply = log_uniform(rng, 0.3, 2.2)  # against the fleet that the busiest hour's rides keep busy
    city = with_fleet_needed(city, vehicles / supply)
    day = unusual_day(city, number, rng)
    scenario = load_scenario("street", vehicles=vehicles, **_conditions(city, rng))
    if len(day) > MOST_ORDERS:
        minutes = max(round(DAY_MIN * MOST_ORDERS / len(day)), SHORTEST_WINDOW_MIN)
        start = int(np.clip(rng.choice(day.minute) - minutes / 2, 0, DAY_MIN - minutes))
        scenario = replace(scenario, start_minute=start, minutes=minutes)
    elif len(day) and rng.random() < SHIFTS:
        day = replace(day, shifts=_shifts(day, vehicles, rng))
        scenario = replace(scenario, vehicles=None)
    return World(city, scenario.resolve(city), day)


def with_fleet_needed(city: City, vehicles: float) -> City:
    """With as many orders as keep these vehicles busy in the busiest hour."""
    (sample,) = draw_days(city, [0], MOST_ORDERS / city.demand.orders_per_day)
    return with_orders(city, MOST_ORDERS * vehicles / busiest_hours_vehicles(city, sample))


def unusual_day(city: City, number: int, rng: np.random.Generator) -> Day:
    """As on a real day, demand strays from the average by hour and district, and rides from their fitted times."""
    from scipy.ndimage import gaussian_filter1d

    def drift(columns: int, sigma: float) -> np.ndarray:  # [slots, columns]
        noise = gaussian_filter1d(rng.standard_normal((SLOTS, columns)), 9, axis=0, mode="wrap")
        return np.exp(sigma * noise / noise.std() - sigma**2 / 2)

    demand, strays = city.demand, rng.uniform(0, 0.4)
    rate = demand.origin_rate * drift(1, strays) * drift(demand.flow.shape[1], strays)[:, demand.district]
    (day,) = draw_days(replace(city, demand=replace(demand, origin_rate=rate)), [number])
    fitted_min = city.travel.minutes(day.origin, day.destination, day.hour)
    ride_min = fitted_min * rng.lognormal(0, rng.uniform(0, 0.35), len(day))
    meter = day.price + city.tariff.per_min * (ride_min - fitted_min)
    return replace(day, price=meter, quote=day.price, ride_min=ride_min.astype(np.float32))


def with_parties(day: Day, rng: np.random.Generator) -> Day:
    """On half of all days riders come alone, as in data that does not count them. On the others, some are parties."""
    if rng.random() < 0.5:
        return day
    return replace(
        day, passengers=rng.geometric(rng.uniform(0.55, 0.9), len(day)).clip(max=6).astype(day.passengers.dtype)
    )


def _conditions(city: City, rng: np.random.Generator) -> dict[str, float]:
    """Fields of the scenario."""
    fields = {"cost_share": log_uniform(rng, 0.05, 0.16)}
    if rng.random() < OTHER_LIMITS:
        fields |= {"max_pickup_min": log_uniform(rng, 5, 25), "max_wait_min": rng.uniform(2, 10)}
    if rng.random() < SLOW_PICKUPS:
        fields["fixed_pickup_min"] = driving_within_cells_min(city) + rng.uniform(0, 2)
    if rng.random() < HARDER:
        fields |= {"pickup_delay_min": rng.uniform(0, 2.5), "slowdown": rng.uniform(1, 1.3)}
    if rng.random() < MISJUDGED:  # as when a service has only a share of the city's orders, and does not say so
        fields["demand"] = log_uniform(rng, 0.5, 20)
    return fields


def _shifts(day: Day, most_vehicles: int, rng: np.random.Generator) -> Shifts:
    """A fleet that comes and goes with the orders, and has about so many vehicles at its peak."""
    usual_min, count = log_uniform(rng, 60, 600), 40 * most_vehicles
    order, minutes = rng.integers(len(day), size=count), usual_min * rng.lognormal(0, 0.4, count)
    start = day.minute[order] - minutes * rng.random(count)
    hours = np.arange(0, DAY_MIN, 60)[:, None]
    peak = ((start <= hours) & (hours < start + minutes)).sum(axis=1).max()
    kept = np.arange(min(max(round(count * most_vehicles / peak), 1), count))
    times = start[kept].clip(0), (start + minutes)[kept].clip(max=DAY_MIN)
    unserved, never = np.full(len(day), UNSERVED), np.full(len(day), np.nan)
    return Shifts(kept, kept, *times, day.origin[order[kept]], unserved, never, never, np.nan, np.nan)
