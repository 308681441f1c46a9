"""The simulated hailing fleet beside the one in a GPS log, on the same days, so that the simulator can be judged."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from rich import box
from rich.table import Table
from rich.text import Text

from zoo.arrays import Floats
from zoo.city import City, Day
from zoo.city.drivers import UNSERVED
from zoo.sim.hailing.scenario import HailingScenario
from zoo.sim.protocol import Outcome, Scenario

Figures = dict[str, float]
COLUMNS = {
    "vehicles": ("on shift", ",.0f"),
    "orders_served": ("orders a day", ",.0f"),
    "occupancy": ("occupancy", ".1%"),
}


class FleetCheck:
    """Listens to a comparison. Both fleets are measured over the minutes that the log covers."""

    def __init__(self, scenario: Scenario, city: City, days: Sequence[Day]) -> None:
        self.logged: list[Floats] = []
        self.simulated: dict[str, list[Floats]] = defaultdict(list)
        for day in days:
            if isinstance(scenario, HailingScenario) and (real := day.drivers) is not None:
                self.on_shift = np.repeat(scenario.fleet(city), scenario.period_min)  # [minutes]
                ride_min = np.where(real.vehicle == UNSERVED, np.nan, real.dropoff_min - real.pickup_min)
                self.logged.append(_totals(real.on_shift, day, ride_min))

    def __call__(self, name: str, episode: int, outcome: Outcome) -> None:
        if self.logged and (drivers := outcome.orders.drivers) is not None:
            on_shift = np.where(np.isnan(drivers.on_shift), np.nan, self.on_shift)
            self.simulated[name].append(_totals(on_shift, outcome.orders, outcome.dropoff_min - outcome.pickup_min))

    def figures(self) -> dict[str, Figures | dict[str, Figures]]:
        """`{"logged": figures, "simulated": {policy: figures}}`, or nothing where there is no log."""
        if not self.logged:
            return {}
        simulated = {name: _figures(days) for name, days in self.simulated.items()}
        return {"logged": _figures(self.logged), "simulated": simulated}


def fleet_cells(fleet: Mapping[str, Mapping]) -> tuple[list[str], dict[str, list[str]]]:
    """Headings, and each fleet's figures as text: the logged one above the simulated ones."""
    fleets = {"logged": fleet["logged"]} | {f"simulated, {name}": own for name, own in fleet["simulated"].items()}
    rows = {name: [format(own[key], style) for key, (_, style) in COLUMNS.items()] for name, own in fleets.items()}
    return ["fleet", *(heading for heading, _ in COLUMNS.values())], rows


def fleet_table(fleet: Mapping[str, Mapping]) -> Table:
    caption = "Real drivers cruise to their orders; simulated ones wait in their cell."
    table = Table(title="The logged fleet and the simulated one", caption=caption, box=box.SIMPLE_HEAD, pad_edge=False)
    (first, *headings), rows = fleet_cells(fleet)
    table.add_column(first, overflow="fold")
    for heading in headings:
        table.add_column(heading, justify="right")
    for name, cells in rows.items():
        table.add_row(Text(name), *cells)
    return table


def _totals(on_shift: Floats, day: Day, ride_min: Floats) -> Floats:
    """`on_shift` is [minutes], NaN outside the log; `ride_min` is [orders], NaN where unserved."""
    is_covered = np.isfinite(on_shift)
    rides = ride_min[np.isfinite(ride_min) & is_covered[day.minute.astype(np.int64)]]
    return np.array([is_covered.sum(), np.nansum(on_shift), len(rides), rides.sum(dtype=np.float64)])


def _figures(days: Sequence[Floats]) -> Figures:
    """Occupancy is the share of the time on shift that is spent with a rider."""
    minutes, shift_min, orders, ride_min = np.mean(days, axis=0).tolist()
    return {"vehicles": shift_min / minutes, "orders_served": orders, "occupancy": ride_min / max(shift_min, 1e-9)}
