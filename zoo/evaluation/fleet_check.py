"""The simulated fleet beside the logged one, on the same days, so that the simulator can be judged."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from rich import box
from rich.table import Table
from rich.text import Text

from zoo.arrays import Floats
from zoo.city import City, Day
from zoo.sim.protocol import Outcome, Scenario
from zoo.sim.tasks import LoggedDay, task_named

Figures = dict[str, float]
COLUMNS = {
    "fleet": {
        "vehicles": ("on shift", ",.0f"),
        "orders_served": ("orders a day", ",.0f"),
        "income": ("income a day", ",.0f"),
        "occupancy": ("occupancy", ".1%"),
        "empty_share": ("empty km", ".1%"),
    },
    "riders": {
        "wait_min": ("wait min", ".1f"),
        "wait_sd_min": ("wait sd", ".1f"),
        "wait_p95_min": ("wait p95", ".1f"),
        "service_rate": ("served", ".1%"),
        "lost_rate": ("lost", ".1%"),
        "cancel_rate": ("cancelled", ".1%"),
    },
}


class FleetCheck:
    """Listens to a comparison. Both fleets are measured over the minutes that the log covers."""

    def __init__(self, scenario: Scenario, city: City, days: Sequence[Day]) -> None:
        found = {day: task_named(scenario.task).logged_day(scenario, city, day) for day in days}
        logs = {day: log for day, log in found.items() if log is not None and log.is_covered.any()}
        self.names_vehicles = any(log is not None and log.names_vehicles for log in found.values())
        self.logged = [
            _totals(log, day, log.shift_min, log.ride_min, log.empty_km, log.km, log.earlier_ride_min)
            for day, log in logs.items()
        ]
        self.simulated: dict[str, list[Floats]] = defaultdict(list)
        self._logs = {day.label: log for day, log in logs.items()}

    def __call__(self, name: str, episode: int, outcome: Outcome) -> None:
        if (log := self._logs.get(outcome.orders.label)) is None:
            return
        km = np.nan if np.isnan(log.km) else outcome.metrics["km"]
        empty_km = km * outcome.metrics.get("empty_share", np.nan)
        shift_min, ride_min = log.simulated_shift_min(outcome), log.simulated_ride_min(outcome)
        self.simulated[name].append(_totals(log, outcome.orders, shift_min, ride_min, empty_km, km))

    def figures(self) -> dict[str, Figures | dict[str, Figures]]:
        """`{"logged": figures, "simulated": {policy: figures}}`, or nothing where there is no log."""
        if not self.logged:
            return {}
        simulated = {name: _figures(days) for name, days in self.simulated.items()}
        return {"logged": _figures(self.logged), "simulated": simulated}


def fleet_cells(fleet: Mapping[str, Mapping]) -> list[tuple[list[str], dict[str, list[str]]]]:
    """For the vehicles and for the riders, if known: headings, and as text the logged figures above the simulated."""
    fleets = {"logged": fleet["logged"]} | {f"simulated, {name}": own for name, own in fleet["simulated"].items()}
    tables = []
    for subject, columns in COLUMNS.items():
        if shown := {key: column for key, column in columns.items() if all(key in own for own in fleets.values())}:
            rows = {
                name: [format(own[key], style) for key, (_, style) in shown.items()] for name, own in fleets.items()
            }
            tables.append(([subject, *(heading for heading, _ in shown.values())], rows))
    return tables


def fleet_tables(fleet: Mapping[str, Mapping], task: str) -> list[Table]:
    tables = []
    for (subject, *headings), rows in fleet_cells(fleet):
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
        table.add_column(subject, overflow="fold")
        for heading in headings:
            table.add_column(heading, justify="right")
        for name, cells in rows.items():
            table.add_row(Text(name), *cells)
        tables.append(table)
    tables[0].title = "The logged fleet and the simulated one"
    tables[-1].caption = task_named(task).fleet_caption
    return tables


def _totals(
    log: LoggedDay, orders: Day, shift_min: float, ride_min: Floats, empty_km: float, km: float, earlier_min: float = 0
) -> Floats:
    """`ride_min` is [orders], NaN where unserved. Unknown km count as none."""
    counts = np.isfinite(ride_min) & log.is_covered[orders.minute.astype(np.int64)]
    rides = counts.sum(), orders.price[counts].sum(), earlier_min + ride_min[counts].sum(dtype=np.float64)
    return np.nan_to_num([log.is_covered.sum(), shift_min, *rides, empty_km, km])


def _figures(days: Sequence[Floats]) -> Figures:
    """Occupancy is the share of the time on shift that is spent with a rider."""
    minutes, shift_min, orders, income, ride_min, empty_km, km = np.mean(days, axis=0).tolist()
    figures = {"vehicles": shift_min / minutes, "orders_served": orders, "income": income}
    return figures | {"occupancy": ride_min / max(shift_min, 1e-9)} | ({"empty_share": empty_km / km} if km else {})
