"""What a vehicle's value depends on, in any city: no input names a place, an hour or a currency."""

from dataclasses import dataclass

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.city.demand import SLOT_MIN, SLOTS
from zoo.city.derived import derived
from zoo.sim.jit import kernel
from zoo.sim.street.census import COUNT_NAMES, COUNTS, census
from zoo.sim.street.observation import StreetObservation
from zoo.sim.street.rules import StreetRules
from zoo.sim.street.scales import average_day, usual_ride
from zoo.sim.street.zones import zones_of

COUNT_REACH_MIN = (2, 6)  # over which the counts round a zone fade
DEMAND_REACH_MIN = (1, 3, 9)  # and the usual demand round a node
RIDES_AHEAD = (1, 3, 7)  # at which the fleet's load is foreseen, in the city's usual rides
FADING_MIN = (3, 10, 30)  # what the present says of a later time fades at these rates
PICKUPS_COMPARED = 64

# The network's input columns. A model folder lists them.
COLUMNS = (
    *(f"{count}_within_{reach}" for reach in (*COUNT_REACH_MIN, "city") for count in COUNT_NAMES),
    *(f"density_within_{reach}" for reach in DEMAND_REACH_MIN),
    *(f"{name}_within_{reach}" for name in ("trend", "inflow") for reach in DEMAND_REACH_MIN[1:]),
    *("fare_from_here", "minutes_from_here", "fare_per_min_from_here", "remoteness"),
    *(f"orders_per_min_within_{reach}" for reach in DEMAND_REACH_MIN[1:]),
    *("load_now", "load_rise_on_arrival", *(f"load_rise_after_{rides}_rides" for rides in RIDES_AHEAD)),
    *("traffic", "fleet", "pickup_slack", "usual_ride", "base_fare", "km_cost", "max_pickup", "max_wait"),
    *(f"fading_{minutes}" for minutes in FADING_MIN),
    "rides_ahead",
)


@dataclass(frozen=True, eq=False)
class StreetStates:
    """Moments in one world: the present, or all of a logged day."""

    city: City
    scenario: StreetRules
    minute: Floats  # [moments] since midnight
    fleet: Ints  # [moments] vehicles on shift
    counts: Ints  # [moments, zones, COUNTS] the census
    pickup_slack_min: float  # by which a pick-up takes longer than the drive between its nodes

    @classmethod
    def of(cls, observation: StreetObservation) -> "StreetStates":
        minute, fleet = np.array([observation.minute]), np.array([np.count_nonzero(observation.vehicles.capacity)])
        counts, slack_min = census(observation)[None], pickup_slack_min(observation)
        return cls(observation.city, observation.scenario, minute, fleet, counts, slack_min)

    def traffic(self, moment: Ints) -> Floats:
        """[these moments] the factor on travel times. A decision belongs to the hour that it ends."""
        return self.city.travel.hour_factor[((self.minute[moment] - 1e-6) // 60).astype(np.int64) % 24]


def pickup_slack_min(observation: StreetObservation) -> float:
    """Read from a sample of the pairs where the caller times them, so that its `eta` tells of slow pick-ups too."""
    if observation.pickup_times is None or not len(pairs := observation.pairs):
        return observation.terms.usual_slack_min
    sample = slice(None, None, 1 + len(pairs) // PICKUPS_COMPARED)
    vehicle, origin = pairs.vehicle[sample], observation.orders.origin[pairs.order[sample]]
    openings, roads = observation.openings, observation.roads
    drive_min = roads.factor * roads.drive_min[openings.node[vehicle], origin]
    drive_min = drive_min.clip(observation.terms.least_approach_min)
    return max(float(np.median(pairs.pickup_min[sample] - openings.in_min[vehicle] - drive_min)), 0.0)


def street_inputs(states: StreetStates, moment: Ints, node: Ints, ahead_min: Floats) -> Floats:
    """[rows, COLUMNS] of a vehicle that, as seen from `moment`, will be free at `node` in `ahead_min`."""
    city, scenario, tables, ride = states.city, states.scenario, city_tables(states.city), usual_ride(states.city)
    now, fleet = states.minute[moment], states.fleet[moment].clip(1)
    demand, slot = scenario.demand or 1.0, _slot(now + ahead_min)
    zone = zones_of(city).of_node[node]
    usual = tables.usual.reshape(-1, tables.usual.shape[2]).take(slot * len(city.grid) + node, axis=0)
    near_orders = usual[:, 1 : len(DEMAND_REACH_MIN)] + tables.orders_per_min[slot, None] + np.log(demand)
    work_now, work_then = tables.work[_slot(now)], tables.work[slot]
    later_slots = _slot((now + ahead_min)[:, None] + ride.minutes * np.array(RIDES_AHEAD))
    world = [
        states.pickup_slack_min,
        np.log(ride.minutes),
        city.tariff.base / ride.fare,
        scenario.terms.approach_km_cost * ride.km / ride.fare,
        np.log(scenario.max_pickup_min),
        np.log(scenario.max_wait_min),
    ]
    columns = [
        _live_counts(states, tables, moment, zone),
        usual,
        near_orders,
        (work_now + np.log(demand / fleet))[:, None],
        (work_then - work_now)[:, None],
        tables.work[later_slots] - work_then[:, None],
        tables.traffic[slot, None],
        np.log(fleet)[:, None],
        np.broadcast_to(world, (len(node), len(world))),
        np.exp(-ahead_min[:, None] / FADING_MIN),
        np.log1p(ahead_min / ride.minutes)[:, None],
    ]
    return np.concatenate(columns, axis=1, dtype=np.float32)


def usual_density(states: StreetStates, moment: Ints, node: Ints) -> Floats:
    """[rows, 2] the log of the share of the city's orders that usually start within 3 and 9 minutes of there."""
    return city_tables(states.city).usual[_slot(states.minute[moment]), node, 1 : len(DEMAND_REACH_MIN)]


@dataclass(frozen=True, eq=False)
class CityTables:
    """What an average day is like. All but the first two are logarithms."""

    nearness: Floats  # [reaches + 1, zones, zones] how much each zone's counts weigh for another; last, all alike
    share: Floats  # [slots, zones, reaches + 1] of the city's orders, weighed likewise
    usual: Floats  # [slots, nodes, columns] from `density_within_1` to `remoteness`
    orders_per_min: Floats  # [slots] in the whole city
    work: Floats  # [slots] the vehicles that its rides keep busy
    traffic: Floats  # [slots] against the day's mean


@derived
def city_tables(city: City) -> CityTables:
    from scipy.ndimage import gaussian_filter1d

    zones, travel, ride, nodes = zones_of(city), city.travel, usual_ride(city), len(city.grid)
    pace = np.float32(travel.hour_factor.mean())
    traffic = travel.hour_factor.repeat(SLOTS // 24) / pace
    # A city that was fitted to few trips has empty slots by chance.
    rate = gaussian_filter1d(city.demand.origin_rate, 1.5, axis=0, mode="wrap") / SLOT_MIN
    rate += 0.01 * rate.mean(axis=0) + np.float32(1e-9)
    total = rate.sum(axis=1, keepdims=True)
    nearness = np.stack([np.exp(-pace * zones.drive_min / reach) for reach in (*COUNT_REACH_MIN, np.inf)])
    by_zone = np.stack([np.bincount(zones.of_node, own, len(zones)) for own in rate / total])

    day, _ = average_day(city)
    minutes = travel.minutes(day.origin, day.destination, day.hour)
    arrived = _slot(day.minute + minutes) * nodes + day.destination
    arrivals = np.bincount(arrived, minlength=SLOTS * nodes).reshape(SLOTS, nodes).astype(np.float32)
    arrivals = gaussian_filter1d(arrivals, 4, axis=0, mode="wrap") * (total.sum() / max(len(day), 1))
    weights = [np.exp(-pace * travel.drive_min.T / reach) for reach in DEMAND_REACH_MIN]  # [origins, nodes] each
    floor = 1e-4 * total
    near = [rate @ weight + floor for weight in weights]
    soon = round(RIDES_AHEAD[1] * ride.minutes / SLOT_MIN)

    def mean_nearby(amounts: Floats, usual: float) -> Floats:  # [nodes] against the city's; 20 usual rides steady it
        sums, rides = (np.bincount(day.origin, x, nodes) @ weights[1] for x in (amounts / usual, None))
        return np.log((sums + 20) / (rides + 20))

    fare, length = mean_nearby(day.price, ride.fare), mean_nearby(minutes, ride.minutes)
    remoteness = np.log1p(pace * (rate / total) @ travel.drive_min.T / ride.minutes)
    usual = [
        *(np.log(own / total) for own in near),
        *(np.log(np.roll(own / total, -soon, axis=0) / (own / total)) for own in near[1:]),
        *(np.log((arrivals @ weight + floor) / own) for weight, own in zip(weights[1:], near[1:], strict=True)),
        *np.broadcast_arrays(fare, length, fare - length, remoteness),
    ]
    return CityTables(
        nearness.astype(np.float32),
        np.ascontiguousarray((nearness @ by_zone.T).T, np.float32),
        np.stack(usual, axis=2, dtype=np.float32),
        np.log(total[:, 0]),
        np.log(total[:, 0] * ride.minutes * traffic),
        np.log(traffic),
    )


def _slot(minute: Floats) -> Ints:
    return (minute * (1 / SLOT_MIN)).astype(np.int64) % SLOTS


def _live_counts(states: StreetStates, tables: CityTables, moment: Ints, zone: Ints) -> Floats:
    """[rows, (reaches + 1) * COUNTS], against the vehicles there if the fleet were spread like the demand."""
    zones = tables.nearness.shape[1]
    places, row = np.unique(moment * zones + zone, return_inverse=True)
    moment, zone = np.divmod(places, zones)
    near = np.zeros((len(places), len(tables.nearness), COUNTS), np.float32)
    _add_up(tables.nearness, states.counts, moment, zone, near)
    fair = states.fleet[moment, None].astype(np.float32) * tables.share[_slot(states.minute[moment]), zone]
    return (
        np.arcsinh(near / (0.05 * fair + 0.5)[..., None]).reshape(-1, len(tables.nearness) * COUNTS).take(row, axis=0)
    )


@kernel
def _add_up(nearness: Floats, counts: Ints, moment: Ints, zone: Ints, near: Floats) -> None:
    for row in range(len(zone)):
        own = counts[moment[row]]
        for reach in range(len(nearness)):
            weights = nearness[reach, zone[row]]
            balance = moving = overdue = soon = later = latest = np.float32(0)
            for other in range(len(weights)):
                weight = weights[other]
                balance += weight * np.float32(own[other, 0])
                moving += weight * np.float32(own[other, 1])
                overdue += weight * np.float32(own[other, 2])
                soon += weight * np.float32(own[other, 3])
                later += weight * np.float32(own[other, 4])
                latest += weight * np.float32(own[other, 5])
            near[row, reach] = balance, moving, overdue, soon, later, latest
