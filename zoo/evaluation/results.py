"""The result of a comparison, as data and as a table."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from zoo.arrays import Floats
from zoo.evaluation.fleet_check import fleet_tables
from zoo.evaluation.intervals import Estimate, mean_and_reach

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
# The metrics that a table shows, with their headings and formats.
COLUMNS = {
    "reward": ("reward", ",.0f"),
    "profit": ("profit", ",.0f"),
    "income": ("income", ",.0f"),
    "gain": ("gain", "+.1%"),
    "hindsight_share": ("of hindsight", ".1%"),
    "response_rate": ("served", ".1%"),
    "service_rate": ("served", ".1%"),
    "orrir": ("ORRIR", "+.1%"),
    "wait_min": ("wait min", ".2f"),
    "within_5_min": ("within 5 min", ".1%"),
    "empty_share": ("empty km", ".1%"),
    "pickup_min": ("pick-up min", ".1f"),
    "shared_rate": ("shared", ".1%"),
    "detour_min": ("detour min", ".1f"),
    "decision_ms": ("decision ms", ".2f"),
}
# Where the second of a pair is measured, a table does without the first.
GIVES_WAY_TO = {"income": "profit", "pickup_min": "wait_min"}


@dataclass
class Results:
    """What `results.json` holds. `results["policies"]` and `results.policies` are the same."""

    scenario: dict[str, Any]
    city: dict[str, str]
    days: list[str]
    seeds: list[int]
    objective: str
    baseline: str  # the policy that `gain` is measured over
    intervals: str  # what they cover
    policies: dict[str, dict[str, Estimate]]
    paired: dict[str, dict[str, Estimate]]  # the gain of each policy over each other one
    samples: dict[str, dict[str, list[Any]]] = field(default_factory=dict)  # policy, metric: [days][seeds]
    data: dict[str, Any] = field(default_factory=dict)  # the data summary
    fleet: dict[str, Any] = field(default_factory=dict)  # the logged fleet beside the simulated one
    bound: str | None = None  # the name under which `hindsight` is listed
    limits: list[str] = field(default_factory=list)  # what the data cannot show
    warnings: list[str] = field(default_factory=list)  # why the comparison says nothing, if it does
    # As `samples`, for shares and means: each value is scaled round the overall one by its part of the orders.
    weighted: dict[str, dict[str, list[Any]]] = field(default_factory=dict)
    stress: dict[str, dict[str, Estimate]] = field(default_factory=dict)  # harder condition, policy: its gain

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]

    def __str__(self) -> str:
        console = Console(width=200, color_system=None)
        with console.capture() as capture:
            console.print(*self.tables())
        return "\n".join(line.rstrip() for line in capture.get().splitlines())

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{key: value for key, value in stored.items() if key != "format"})

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each policy and metric: `policy, metric, mean, low, high`."""
        import pandas as pd

        rows = [{"policy": name, "metric": key, **x} for name, own in self.policies.items() for key, x in own.items()]
        return pd.DataFrame(rows)

    @property
    def title(self) -> str:
        return title_of(self.scenario, self.city["name"], self.days)

    def sample_tables(self, name: str) -> dict[str, Floats]:
        """[days, seeds] for each of a policy's metrics: the values whose plain mean is its estimate."""
        samples = self.samples[name] | self.weighted.get(name, {})
        return {key: np.array(values, float) for key, values in samples.items()}

    def scores_of(self, name: str) -> dict[str, Any]:
        """One policy's estimates and what they were measured on, as a model folder keeps them."""
        about = {"on": self.title, "baseline": self.baseline, "seeds": self.seeds, "intervals": self.intervals}
        return about | self.policies[name]

    def cells(self) -> tuple[list[str], list[list[str]]]:
        """Headings and rows as text, the best policy first."""
        shown = shown_metrics({key for own in self.policies.values() for key in own})
        headings = [f"gain over {self.baseline}" if key == "gain" else COLUMNS[key][0] for key in shown]
        ranked = sorted(self.policies.items(), key=lambda item: -(item[1][self.objective]["mean"] or 0))
        rows = [[name, *(self._cell(name, key, own.get(key)) for key in shown)] for name, own in ranked]
        return ["policy", *headings], rows

    def table(self) -> Table:
        headings, rows = self.cells()
        return _table(self.title, self.intervals, headings, rows)

    def stress_cells(self) -> tuple[list[str], dict[str, list[tuple[str, str]]]]:
        """Headings, and for each condition the policies' gains and their intervals."""
        rows = {name: [mean_and_reach(x, "+.1%") for x in gains.values()] for name, gains in self.stress.items()}
        return ["condition", *next(iter(self.stress.values()))], rows

    def tables(self) -> list[Table | Text]:
        """All that is printed of a comparison, which ends with its warnings."""
        doubts = filter(None, [self.fleet.get("mismatch"), *self.warnings])
        warnings = [Text(f"Warning: {doubt}\n", style="bold yellow") for doubt in doubts]
        fleet = fleet_tables(self.fleet, self.scenario["task"]) if self.fleet else []
        stress = []
        if self.stress:
            headings, cells = self.stress_cells()
            rows = [[name, *(" ".join(cell).strip() for cell in row)] for name, row in cells.items()]
            stress = [_table(f"Gain over {self.baseline} under harder conditions", None, headings, rows)]
        return [self.table(), *stress, *fleet, *(Text(f"{limit}\n") for limit in self.limits), *warnings]

    def _cell(self, name: str, key: str, value: Estimate | None) -> str:
        mean, reach = mean_and_reach(None if (key, name) == ("gain", self.baseline) else value, COLUMNS[key][1])
        return f"{mean} {reach}" if key == "gain" and reach else mean


def _table(title: str, caption: str | None, headings: list[str], rows: list[list[str]]) -> Table:
    table = Table(title=Text(title), caption=caption, box=box.SIMPLE_HEAD, pad_edge=False)
    for column, heading in enumerate(headings):
        table.add_column(Text(heading), justify="right" if column else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def shown_metrics(measured: Collection[str]) -> list[str]:
    return [key for key in COLUMNS if key in measured and GIVES_WAY_TO.get(key) not in measured]


def title_of(scenario: dict[str, Any], city: str, days: list[str]) -> str:
    span = ", ".join(days) if len(days) < 3 else f"{days[0]} to {days[-1]}"
    changed = ", ".join(f"{key}={value}" for key, value in scenario.get("changed", {}).items())
    return f"{scenario['id']}{changed and f' ({changed})'} in {city}, {span}"


def as_cell_text(name: str) -> str:
    """A spreadsheet would take these for a formula, a number or a date."""
    return f"'{name}" if name.startswith(tuple("=+-@0123456789")) or name[:1].isspace() else name
