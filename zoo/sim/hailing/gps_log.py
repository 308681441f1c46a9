"""NondBREM's data set construction: the tuples of what drivers really did, with no simulator.

A slot is one period of one vehicle. In it the vehicle takes orders, is busy with an earlier one, waits, or is unseen.
"""

import numpy as np

from zoo.arrays import Floats, Ints, ranges
from zoo.city import City, Day
from zoo.city.drivers import UNSERVED
from zoo.sim.hailing.log import END, WAIT, HailingLog, States, Tuples
from zoo.sim.hailing.observation import LOOKAHEAD
from zoo.sim.hailing.scenario import HailingScenario, trip_lengths
from zoo.trips.gps import SHIFT_GAP

# A vacant vehicle that is silent for no longer than this stands where it was last seen.
LONGEST_SILENCE_MIN = SHIFT_GAP / np.timedelta64(1, "m")


def drivers_log(city: City, scenario: HailingScenario, day: Day) -> HailingLog:
    """A tuple ends in the cell where the log next finds the vehicle free, so cruising is part of it.

    What a dispatcher sees of a trip in advance, its minutes and periods, is the city's estimate, as it is when acting.
    """
    assert day.drivers is not None
    drivers, (grid, cell_of), length = day.drivers, scenario.cells(city), scenario.length
    cells, width = len(grid), length + 1  # a vehicle's last slot stands for everything after midnight

    def slot_of(vehicle: Ints, minute: Floats) -> Ints:
        return vehicle.astype(np.int64) * width + np.minimum(minute // scenario.period_min, length).astype(np.int64)

    served = np.flatnonzero(drivers.vehicle != UNSERVED)
    served = served[np.argsort(drivers.vehicle[served], kind="stable")]  # the searches below then read memory in order
    vehicle, origin, destination = (
        drivers.vehicle[served],
        cell_of[day.origin[served]],
        cell_of[day.destination[served]],
    )
    taken = slot_of(vehicle, day.minute[served])
    freed = np.maximum(slot_of(vehicle, drivers.dropoff_min[served]), taken + 1)
    seen_vehicle = np.concatenate([drivers.vacant_vehicle, vehicle, vehicle])
    seen_min = np.concatenate([drivers.vacant_min, day.minute[served], drivers.dropoff_min[served]])
    seen_cell = np.concatenate([cell_of[drivers.vacant_node], origin, destination])
    slot, cell = _whereabouts(seen_vehicle, seen_min, slot_of(seen_vehicle, seen_min), seen_cell)

    is_free = slot % width < length
    is_free[_find(slot, ranges(taken, freed - taken))[0]] = False
    waits, at = is_free.copy(), np.searchsorted(slot, taken)
    is_free[at], cell[at[::-1]] = True, origin[::-1]  # it counts where it took the period's first order
    waiting, waiting_cell, slot, cell = slot[waits], cell[waits], slot[is_free], cell[is_free]

    def next_state(later: Ints, otherwise: Ints) -> Ints:
        position, is_found = _find(slot, later)
        where = otherwise.copy()
        where[is_found] = cell[position]
        return later % width * cells + where

    states = length * cells
    moves = (waiting % width * cells + waiting_cell) * (states + 1)
    moves, vehicles = np.unique(moves + np.minimum(next_state(waiting + 1, waiting_cell), states), return_counts=True)
    state = np.concatenate([taken % width * cells + origin, moves // (states + 1)])
    following = np.concatenate([next_state(freed, destination), moves % (states + 1)])
    vehicles = np.concatenate([np.ones(len(served)), vehicles])

    logged, position = _states(city, scenario, day, served, np.bincount(state, vehicles, states).astype(float))
    order = np.concatenate([position[served], np.full(len(moves), WAIT)])
    columns, by_state = (state, order, np.where(following < states, following, END), vehicles), np.argsort(state)
    return HailingLog(logged, Tuples(*(column[by_state].astype(np.int32) for column in columns)))


def _whereabouts(vehicle: Ints, minute: Floats, slot: Ints, cell: Ints) -> tuple[Ints, Ints]:
    """From [sightings], the ascending slots in which a vehicle's place is known, and the first cell of each."""
    in_time = np.argsort(vehicle * (minute.max(initial=0) + 2 * LONGEST_SILENCE_MIN) + minute, kind="stable")
    vehicle, minute, slot, cell = vehicle[in_time], minute[in_time], slot[in_time], cell[in_time]
    spans = np.ones(len(slot), dtype=np.int64)
    is_bridged = (np.diff(vehicle) == 0) & (np.diff(minute) <= LONGEST_SILENCE_MIN)
    spans[:-1][is_bridged] = np.diff(slot)[is_bridged].clip(1)
    slot, cell = ranges(slot, spans), np.repeat(cell, spans)
    is_first = np.diff(slot, prepend=-1) != 0
    return slot[is_first], cell[is_first]


def _find(ascending: Ints, wanted: Ints) -> tuple[Ints, np.ndarray]:
    """The positions of the wanted values that are there, and [wanted] which those are."""
    position = np.searchsorted(ascending, wanted)
    is_found = np.append(ascending, -1)[position] == wanted
    return position[is_found], is_found


def _states(city: City, scenario: HailingScenario, day: Day, served: Ints, idle: Floats) -> tuple[States, Ints]:
    """The day's states, and [orders] the position of each order among theirs."""
    (grid, cell_of), length = scenario.cells(city), scenario.length
    cells, period = len(grid), (day.minute // scenario.period_min).astype(np.int64)
    state, destination = period * cells + cell_of[day.origin], cell_of[day.destination]
    minutes, periods = trip_lengths(city, day, scenario.period_min)
    arriving = np.zeros((length, LOOKAHEAD, cells), dtype=np.int32)
    for ahead in range(1, LOOKAHEAD + 1):
        known = served[periods[served] > ahead]  # taken before the period from which it is seen coming
        seen = (period[known] + periods[known] - ahead) * cells + destination[known]
        arriving[:, ahead - 1] = np.bincount(seen, minlength=length * cells)[: length * cells].reshape(length, cells)
    by_state = np.argsort(state, kind="stable")
    position = np.empty_like(by_state)
    position[by_state] = np.arange(len(day))
    states = States(
        period=np.arange(length, dtype=np.int32),
        idle=idle.reshape(length, cells).astype(np.int32),
        orders=np.bincount(state, minlength=length * cells).reshape(length, cells).astype(np.int32),
        arriving=arriving,
        destination=destination[by_state].astype(np.int16),
        minutes=minutes[by_state].astype(np.float32),
        periods=periods[by_state].astype(np.int16),
        price=day.price[by_state].astype(np.float32),
    )
    return states, position
