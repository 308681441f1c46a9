"""`planner`: a linear program moves the fleet through an average day, and its dual prices value each time and zone."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import DAY_MIN, City
from zoo.city.days import hour_of
from zoo.city.derived import derived
from zoo.sim.fleet.insertion import Terms
from zoo.sim.fleet.pairs import Assignment, Moves
from zoo.sim.street.census import census
from zoo.sim.street.observation import StreetObservation
from zoo.sim.street.policy import StreetPolicy
from zoo.sim.street.rebalancing import FAR_SIGHTED, Rebalancing
from zoo.sim.street.scales import average_day, usual_ride
from zoo.sim.street.scenario import StreetScenario
from zoo.sim.street.valued import Charges, Values, ride_profit, unchanged_chance
from zoo.sim.street.zones import Zones, zones_of

PERIOD_MIN = 20
PERIODS = DAY_MIN // PERIOD_MIN
MOST_ZONES = 150  # more would slow the program
FETCH_MIN = 1.2  # that it adds to each ride, for the pick-up
LONGEST_MIN = 79.0  # a rare longer ride counts as this, which keeps the program narrow
# This share of the fleet is sprinkled over all times and zones. Where no vehicle can be, any high price would do.
SPRINKLED = 1e-3


@dataclass(frozen=True)
class Caution:
    """What the program misses, as it knows the day and fetches every order at once. In minutes of the mean fare."""

    busy: float  # the least that a minute of a vehicle's time is worth
    remote: float  # the cost of standing a minute farther from the hour's average order


# Chosen on the worlds of `benchmarks/tune_street.py`.
CHARGES = Charges(pickup=1.0, bonus=14.0, patience=0.95)
CAUTION = Caution(busy=0.45, remote=0.09)
MOVES = replace(FAR_SIGHTED, ahead_min=15)


class Planner(StreetPolicy):
    """A pair scores its profit, plus the vehicle's value after the ride, less its value now, with `charges`."""

    def __init__(
        self,
        city: City,
        scenario: StreetScenario,
        charges: Charges = CHARGES,
        moves: Rebalancing = MOVES,
        caution: Caution = CAUTION,
    ) -> None:
        self.zones, self.charges, self.rebalancing = zones_of(city, MOST_ZONES), charges, moves
        self.caution, self._end_minute = caution, scenario.end_minute
        fleet = tuple(scenario.usual_on_shift(city).reshape(PERIODS, -1).mean(axis=1).tolist())
        self._values_from = partial(_values_for, self.zones, fleet, scenario.demand or 1.0, scenario.terms)
        self._values = {0: self._values_from(0, scenario.end_minute)}  # by the minute at which the planned day begins

    def score(self, observation: StreetObservation, rng: np.random.Generator) -> Floats:  # type: ignore[override]
        seen = observation
        start_min = seen.day_end_min % DAY_MIN
        if start_min not in self._values:
            self._values[start_min] = self._values_from(start_min, DAY_MIN)
        # The hours by which a file's first day is longer count as the end of the day before.
        values, minute = self._values[start_min], seen.minute - start_min + DAY_MIN * (seen.minute <= start_min)
        after, per_min = self._value(values, minute + seen.order_direct_min, seen.orders.destination)
        now, _ = self._value(values, np.full(1, minute), np.arange(len(seen.city.grid)))
        unit, orders = usual_ride(seen.city).fare_per_min, seen.orders
        shortfall = np.maximum(self.caution.busy * unit - per_min, 0)
        remoteness = self.caution.remote * unit * minutes_to_orders(seen.city)[seen.hour]
        # Once the day is over, time is worth nothing.
        left_min = max((DAY_MIN if start_min else self._end_minute) - minute, 0)
        lost_min = np.minimum(seen.order_direct_min, left_min)
        stranding = np.minimum(remoteness[orders.destination], self.caution.busy * unit * (left_min - lost_min))
        worth = ride_profit(seen) + after - shortfall * lost_min - stranding
        unchanged = unchanged_chance(seen.city, census(seen), orders.origin)
        return self.charges.weights(seen, Values(worth, per_min + shortfall, now - remoteness, unchanged))

    def moves(self, observation: StreetObservation, assignment: Assignment, rng: np.random.Generator) -> Moves:
        return self.rebalancing.moves(observation, assignment)

    def _value(self, values: Floats, minute: Floats, node: Ints) -> tuple[Floats, Floats]:
        """A vehicle's value, drawn as a line between the periods' middles, and its fall in a minute."""
        position = np.clip(minute / PERIOD_MIN - 0.5, 0, PERIODS - 1e-9)
        period, zone = position.astype(np.int64), self.zones.of_node[node]
        earlier, fall = values[period, zone], values[period, zone] - values[period + 1, zone]
        return earlier - (position - period) * fall, fall / PERIOD_MIN


@derived
def minutes_to_orders(city: City) -> Floats:
    """[hours, nodes] the mean drive to the origins of that hour's usual orders."""
    rate = city.demand.origin_rate.reshape(24, -1, len(city.grid)).sum(axis=1) + np.float32(1e-9)
    return rate / rate.sum(axis=1, keepdims=True) @ city.travel.drive_min.T


@lru_cache(maxsize=32)
def _values_for(
    zones: Zones, fleet: tuple[float, ...], demand: float, terms: Terms, start_min: int, length_min: int
) -> Floats:
    """For the day that begins at `start_min` of the clock. `fleet` is [periods] from midnight."""
    city, size, km_cost = zones.city, len(zones), terms.approach_km_cost
    day, weight = average_day(city)
    day = day.select((day.minute - start_min) % DAY_MIN < length_min)
    start = ((day.minute - start_min) % DAY_MIN // PERIOD_MIN).astype(np.int64) * size + zones.of_node[day.origin]
    kinds, kind, count = np.unique(
        start * size + zones.of_node[day.destination], return_inverse=True, return_counts=True
    )
    minutes = city.travel.minutes(day.origin, day.destination, day.hour) + FETCH_MIN
    minutes = (minutes + terms.usual_slack_min).clip(max=LONGEST_MIN)
    profit = day.price - km_cost * city.travel.km[day.origin, day.destination]
    rides = *np.divmod(kinds, size), *(np.bincount(kind, x) / count for x in (minutes, profit)), demand * weight * count

    # Moves lead to the neighbours. Outlying zones may be nobody's neighbour, so all are also joined to the busiest.
    is_joined, busiest = np.zeros((size, size), np.bool_), zones.count(day.origin).argmax()
    is_joined[np.arange(size)[:, None], zones.neighbours] = is_joined[busiest] = is_joined[:, busiest] = True
    np.fill_diagonal(is_joined, False)
    start, there = np.tile(is_joined, (PERIODS, 1)).nonzero()
    here = start % size
    minutes = city.travel.hour_factor[hour_of(start_min + start // size * PERIOD_MIN)] * zones.drive_min[here, there]
    moves = start, there, minutes.clip(max=LONGEST_MIN), -km_cost * zones.km[here, there], np.full(len(start), np.inf)

    # Vehicles leave a period late, as a last ride may outlast its shift.
    on_shift = np.roll(fleet, -start_min // PERIOD_MIN)
    working = np.maximum(on_shift, np.append(0, on_shift[:-1]))
    change = np.diff(working, prepend=0)
    shares = np.stack(
        [zones.expected(start_min + minute, PERIOD_MIN) + 1e-9 for minute in range(0, DAY_MIN, PERIOD_MIN)]
    )
    joiners = change.clip(0)[:, None] * shares / shares.sum(axis=1, keepdims=True)
    trips = (np.concatenate(both) for both in zip(rides, moves, strict=True))
    return vehicle_values(joiners, (-change).clip(0), *trips)


def vehicle_values(
    joiners: Floats, leavers: Floats, start: Ints, end: Ints, minutes: Floats, profit: Floats, limit: Floats
) -> Floats:
    """[periods + 1, zones] what one more vehicle would add to the best flow of the fleet; 0 after the day's end.

    `joiners` is [periods, zones]; the [periods] `leavers` may go from any zone. The rest are [trips]: each kind of
    trip leaves from `start` = period * zones + zone, reaches the zone `end`, and may be driven up to `limit` times.
    Trips leave evenly through their period, so one of 5 minutes ends in the next period a quarter of the time. A
    vehicle may also wait.
    """
    from scipy.sparse import csr_array

    from zoo.rules.interior_point import row_prices

    # Leavers drive to one more zone, the depot, in no time.
    periods, depot = joiners.shape
    totals, zones = np.column_stack([joiners, -leavers]), depot + 1
    totals += SPRINKLED * joiners.sum() / totals.size
    waits = np.arange(totals.size)
    exits = waits[(waits % zones != depot) & (leavers[waits // zones] > 0)]
    start = np.concatenate([start // depot * zones + start % depot, waits, exits])
    end = np.concatenate([end, waits % zones, np.full(len(exits), depot)])
    whole, part = np.divmod(np.concatenate([minutes / PERIOD_MIN, np.ones(len(waits)), np.zeros(len(exits))]), 1)
    arrival, trip = (start // zones + whole.astype(np.int64)) * zones + end, np.arange(len(start))
    entries = np.concatenate([np.ones(len(trip)), part - 1, -part])
    balance = csr_array((entries, (np.concatenate([start, arrival, arrival + zones]), np.tile(trip, 3))))
    unpaid, plenty = len(waits) + len(exits), 10 * joiners.sum() + 1
    limit = np.append(np.minimum(limit, plenty), np.full(unpaid, plenty))
    values = row_prices(np.append(profit, np.zeros(unpaid)), balance[: totals.size], totals.ravel(), limit)
    return np.vstack([values.reshape(periods, zones)[:, :depot], np.zeros(depot)])
