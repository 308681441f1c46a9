"""What training and evaluation show while they work."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from zoo.data.dataset import Dataset
from zoo.data.summary import summary_lines
from zoo.evaluation.outputs import compare_into
from zoo.evaluation.results import Results
from zoo.sim.protocol import Policy, Scenario
from zoo.sim.scenarios import scenario_values
from zoo.sim.street.rules import StreetRules

WIDTH_OF_LOGS = 140


def make_console(quiet: bool = False) -> Console:
    """Names and paths are users' text, so nothing printed is read as markup."""
    console = Console(markup=False, highlight=False, emoji=False, quiet=quiet)
    if not console.is_terminal:
        console.width = WIDTH_OF_LOGS
    return console


def show_set_up(console: Console, dataset: Dataset, asked: Scenario, resolved: Scenario) -> None:
    # What a platform's log fills in has lines of its own, and the usual figures need none.
    filled = asked.with_figures_of(dataset.city) if isinstance(asked, StreetRules) else asked
    before, after = scenario_values(filled), scenario_values(resolved)
    choices = ", ".join(f"{key}={value}" for key, value in after.items() if value != before[key])
    show_summary(console, dataset, ("Scenario", f"{resolved.name}-v{resolved.version} {choices}"))


def show_summary(console: Console, dataset: Dataset, *more: tuple[str, str]) -> None:
    table = Table.grid(padding=(0, 2))
    for line in [*summary_lines(dataset.summary), *more]:
        table.add_row(*line)
    console.print(table)


def show_comparison(
    console: Console,
    out: Path,
    policies: Mapping[str, Policy],
    scenario: Scenario,
    dataset: Dataset,
    seeds: Sequence[int],
    workers: int | None = None,
    animate: bool = False,
    stress: bool = False,
) -> Results:
    windows = sum(1 for _ in scenario.simulators(dataset.city, dataset.test[0], seeds[0]))
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Comparing", total=len(policies) * len(dataset.test) * len(seeds) * windows)
        listeners = [lambda *_: bar.advance(task)]
        results = compare_into(out, policies, scenario, dataset, seeds, listeners, workers, animate, stress)
    console.print(*results.tables())
    console.print(f"Saved in {out}. Open {out / 'report.html'} for the report.", soft_wrap=True)
    return results
