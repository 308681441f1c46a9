"""Made-up cities, from which one model learns what holds in all of them."""

from dataclasses import dataclass, replace

import h3.api.basic_int as h3
import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city.city import City
from zoo.city.demand import SLOT_MIN, SLOTS, Demand, fit_demand
from zoo.city.fit_travel import stated_travel
from zoo.city.grid import FINEST_RESOLUTION, Grid
from zoo.city.tariff import Tariff
from zoo.city.travel import Travel

MOST_NODES = 1000
TRIPS = 40_000  # that a city's demand is fitted to, as a real one's would be
FORDING = 6.0  # a river without a bridge takes this many times as long to cross
HOURS = (np.arange(SLOTS) + 0.5) * SLOT_MIN / 60


@dataclass(frozen=True)
class Traits:
    area_km2: float
    elongation: float  # length over width
    centres: int
    centre_size: float  # as a share of the city's radius
    patchiness: float  # the sigma of a log-normal factor on each node's demand
    focus: float  # the power by which rides start in busier places than they end in
    bridges: int  # over a river; 0: there is no river
    airport_share: float  # of the trips
    commuting_share: float  # of the others, which run to work in the morning and home in the evening
    night: float  # the demand at night, against the day's
    trip_reach: float  # over which a destination's pull fades, as a share of the city's radius
    centre_kmh: float
    outskirts_kmh: float
    rush: float  # by how much the rush hours slow the roads
    boarding_min: float
    tariff: Tariff


def log_uniform(rng: np.random.Generator, least: float, most: float) -> float:
    return float(np.exp(rng.uniform(np.log(least), np.log(most))))


def draw_traits(rng: np.random.Generator) -> Traits:
    area_km2, currency = log_uniform(rng, 25, 1000), log_uniform(rng, 0.1, 1000)
    centre_kmh = rng.uniform(10, 20) * (area_km2 / 50) ** 0.15
    return Traits(
        area_km2=area_km2,
        elongation=log_uniform(rng, 1, 6),
        centres=int(rng.choice([1, 1, 2, 3, 5])),
        centre_size=log_uniform(rng, 0.06, 0.5),
        patchiness=rng.uniform(0.3, 1.3),
        focus=rng.uniform(1, 1.7),
        bridges=int(rng.choice([0, 0, 1, 2, 4])),
        airport_share=float(rng.choice([0, log_uniform(rng, 0.02, 0.25)], p=[0.35, 0.65])),
        commuting_share=rng.uniform(0.05, 0.6),
        night=log_uniform(rng, 0.05, 0.6),
        trip_reach=log_uniform(rng, 0.2, 1.5),
        centre_kmh=centre_kmh,
        outskirts_kmh=centre_kmh * rng.uniform(1.1, 2.4),
        rush=rng.uniform(0.1, 0.7),
        boarding_min=rng.uniform(0.5, 3.5),
        tariff=Tariff(currency * rng.uniform(0, 6), currency * rng.uniform(0.4, 2), currency * rng.uniform(0, 0.6)),
    )


def generate_city(name: str, traits: Traits, rng: np.random.Generator) -> City:
    """It has `TRIPS` orders a day; `with_orders` gives it any other number."""
    grid, airport = _grid(traits, rng)
    radius_km = np.sqrt(traits.area_km2 / np.pi)
    in_town = np.delete(np.arange(len(grid)), airport if traits.airport_share else [])
    centres = grid.xy_km[rng.choice(in_town, traits.centres)]
    centres[0] = (centres[0] + 2 * grid.xy_km[in_town].mean(axis=0)) / 3
    distance = np.linalg.norm(grid.xy_km[:, None] - centres, axis=2) / (traits.centre_size * radius_km)
    weight = np.append(1, rng.uniform(0.1, 0.8, traits.centres - 1))
    jobs, homes = (1 + distance / 2) ** -4 @ weight, (1 + distance / 4) ** -3 @ weight
    travel = _travel(grid, traits, jobs / jobs.max(), rng)
    patches = rng.lognormal(0, traits.patchiness, len(grid))
    jobs, homes = (x * patches * rng.lognormal(0, 0.4, len(grid)) for x in (jobs, homes))
    return City(name, grid, travel, traits.tariff, _demand(grid, travel, traits, jobs, homes, airport, rng))


def with_orders(city: City, orders_per_day: float) -> City:
    rate = city.demand.origin_rate * np.float32(orders_per_day / city.demand.orders_per_day)
    return replace(city, demand=replace(city.demand, origin_rate=rate))


def _grid(traits: Traits, rng: np.random.Generator) -> tuple[Grid, int]:
    """An ellipse with a ragged edge, and the airport's node, which may lie well outside it."""
    resolution = FINEST_RESOLUTION
    while (nodes := traits.area_km2 / h3.average_hexagon_area(resolution, "km^2")) > MOST_NODES:
        resolution -= 1
    rings = int(1.5 * np.sqrt(nodes * traits.elongation / 3)) + 2
    middle = h3.latlng_to_cell(rng.uniform(-50, 50), rng.uniform(-150, 150), resolution)
    disc = Grid(np.sort(h3.grid_disk(middle, rings)))
    turned = (disc.xy_km @ [1, 1j]) * np.exp(1j * rng.uniform(0, np.pi))
    round_place = turned.real / traits.elongation + 1j * turned.imag
    lobes = sum(rng.uniform(0, 0.15) * np.cos(k * np.angle(round_place) + rng.uniform(0, 7)) for k in (2, 3, 5))
    outwards = np.argsort(np.abs(round_place) * (1 + lobes))
    town = outwards[: int(nodes)]
    airport = outwards[min(int(nodes * rng.uniform(0.6, 3)), len(outwards) - 1)] if traits.airport_share else town[0]
    cells = np.unique(disc.cells[np.append(town, airport)])
    return Grid(cells), int(cells.searchsorted(disc.cells[airport]))


def _travel(grid: Grid, traits: Traits, centrality: Floats, rng: np.random.Generator) -> Travel:
    """`centrality` is [nodes] from 0 to 1."""
    roads = stated_travel(grid)
    kmh = traits.outskirts_kmh + np.sqrt(centrality[roads.tail]) * (traits.centre_kmh - traits.outskirts_kmh)
    is_highway = roads.edge_km > 2 * grid.spacing_km
    kmh = np.where(is_highway, 1.5 * traits.outskirts_kmh, kmh) * rng.lognormal(0, 0.2, len(kmh))
    edge_min = 60 * roads.edge_km / kmh
    if traits.bridges:
        along = (grid.xy_km - grid.xy_km[rng.integers(len(grid))]) @ rng.standard_normal(2)
        crosses = (along[roads.tail] > 0) != (along[roads.head] > 0)
        ends = roads.tail[crosses]
        bridgeheads = rng.choice(ends, traits.bridges) if len(ends) else ends
        edge_min[crosses & ~np.isin(roads.tail, bridgeheads) & ~np.isin(roads.head, bridgeheads)] *= FORDING
    hours = np.arange(24) + 0.5
    slowness = 1 + traits.rush * (_bump(hours, 8.5, 1.5) + _bump(hours, 17.5, 2) + 0.6 * _bump(hours, 13, 3.5))
    return replace(roads, edge_min=edge_min, hour_factor=slowness / slowness.mean(), boarding_min=traits.boarding_min)


def _demand(
    grid: Grid, travel: Travel, traits: Traits, jobs: Floats, homes: Floats, airport: int, rng: np.random.Generator
) -> Demand:
    """`jobs` and `homes` are [nodes]. Each kind of trip has its own ends and hours."""
    jobs, homes = jobs / jobs.sum(), homes / homes.sum()
    anywhere, terminal = (jobs + homes) / 2, np.eye(len(grid))[airport]
    daytime = traits.night + _bump(HOURS, rng.uniform(12, 16), 4.5) + rng.uniform(0, 1.2) * _bump(HOURS, 21.5, 2.5)
    morning, evening = _bump(HOURS, rng.uniform(7, 9), 1.3), _bump(HOURS, rng.uniform(17, 22), 2.2)
    commuting, leaving = (1 - traits.airport_share) * traits.commuting_share, rng.uniform(0.25, 0.75)
    kinds = [  # share, origins, destinations, hours
        (0.45 * commuting, homes, jobs, morning),
        (0.55 * commuting, jobs, homes, evening),
        (1 - traits.airport_share - commuting, anywhere, anywhere, daytime),
        (leaving * traits.airport_share, anywhere, terminal, 0.1 + _bump(HOURS, 9, 4)),
        ((1 - leaving) * traits.airport_share, terminal, anywhere, 0.1 + _bump(HOURS, 18, 4)),
    ]
    reach_km = traits.trip_reach * np.sqrt(traits.area_km2 / np.pi)
    # Few ride a distance that they could walk.
    pull = np.exp(-travel.km.astype(np.float64) / reach_km) * (1 - 0.9 * np.exp(-travel.km))
    trips: list[tuple[Floats, Ints, Ints]] = []
    for share, origins, destinations, hours in kinds:
        count, flows = round(share * TRIPS), destinations * pull
        origins = origins**traits.focus / np.sum(origins**traits.focus)
        flows *= origins[:, None] / flows.sum(axis=1, keepdims=True)
        minute = SLOT_MIN * rng.choice(SLOTS, count, p=hours / hours.sum()).astype(np.float64)
        trips.append((minute, *np.divmod(rng.choice(flows.size, count, p=flows.ravel()), len(grid))))
    minute, origin, destination = map(np.concatenate, zip(*trips, strict=True))
    return fit_demand(grid, minute, origin, destination, days=1)


def _bump(hours: Floats, peak: float, width: float) -> Floats:
    """A bell curve round the clock."""
    return np.exp(-0.5 * (((hours - peak + 12) % 24 - 12) / width) ** 2)
