"""`report.html`, `results.csv`, `figures/` and `replay.gif`, from what is gathered while the policies play."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from zoo.data.dataset import Dataset
from zoo.evaluation.report.activity import Activity
from zoo.evaluation.report.standings import Standings
from zoo.evaluation.report.tables import write_csv
from zoo.evaluation.report.tally import Tally
from zoo.evaluation.report.values import value_reader
from zoo.evaluation.results import Results
from zoo.rules import RULES
from zoo.sim.protocol import Outcome, Policy, Scenario
from zoo.sim.tasks import task_named


class Report:
    """Give `listen` and `recorders` to `compare`, then `write`. Its memory does not grow with the episodes."""

    def __init__(
        self, policies: Mapping[str, Policy], scenario: Scenario, dataset: Dataset, animate: bool = False
    ) -> None:
        self.policies, self.dataset, self.references = policies, dataset, scenario.references
        scenario = scenario.resolve(dataset.city)
        self.task = task_named(scenario.task).view(scenario, dataset.city, dataset.test)
        self.tallies = {name: Tally(dataset.city, self.task) for name in policies}
        readers = {name: value_reader(policy, scenario, dataset, self.task) for name, policy in policies.items()}
        self.recorders = {name: reader for name, reader in readers.items() if reader is not None}
        self._animate = animate
        self._busiest: dict[str, Outcome] = {}  # each policy's first episode with the most orders

    def listen(self, name: str, episode: int, outcome: Outcome) -> None:
        self.tallies[name].add(outcome)
        if self._animate and len(outcome.orders) > (len(self._busiest[name].orders) if name in self._busiest else 0):
            self._busiest[name] = outcome

    def write(self, out: Path, results: Results) -> None:
        # matplotlib takes a second to import.
        from zoo.evaluation.report import basemap, canvas, charts, maps, opening, page, real_waits, replay, trust

        task, city, seeds = self.task, self.dataset.city, len(results.seeds)
        rules = {name for name, policy in self.policies.items() if name in self.references or policy.name in RULES}
        standings = Standings.of(results, rules)
        names = list(dict.fromkeys([*standings.by_interest, *results.policies]))
        tallies, pair = ({name: self.tallies[name] for name in own} for own in (names, standings.pair))
        readers = {name: self.recorders[name] for name in names if name in self.recorders}
        first = tallies[names[0]]  # all played the same orders
        trip_ends = first.by_origin.sum(axis=1) + first.by_destination
        base = basemap.Basemap(city, trip_ends, self.dataset.points, task.grid.spacing_km)
        with canvas.paper_style():
            looks = canvas.looks_of(names, results.baseline, results.bound)
            drawn = [
                charts.gains(results, looks),
                charts.status(self._statuses(results, standings), task),
                charts.waits(tallies, looks, task),
                real_waits.real_waits(results, looks),
                charts.service(tallies, looks, task, results),
                maps.demand_and_losses(pair, base, task, results),
                maps.moves(pair, base, task, results),
                maps.values(readers, trip_ends / seeds, base, task),
                charts.learning(out, self.references[0]),
            ]
            plots = [plot for plot in drawn if plot is not None]
            for plot in plots:
                plot.save(out / "figures")
        if self._busiest:
            outcomes = {name: self._busiest[name] for name in sorted(pair, key=lambda x: x != results.baseline)}
            orders = self._busiest[names[0]].orders
            ends = (*task.starts, task.span[1], orders.end_min)
            end_min = min(minute for minute in ends if minute > orders.minute[-1])  # of that episode
            plots.insert(0, replay.write_replay(out / "replay.gif", outcomes, base, end_min))
        write_csv(out / "results.csv", results)
        kinds = {name: opening.kind_of(name, policy, name in rules) for name, policy in self.policies.items()}
        words = opening.opening(results, standings, kinds, task, first.orders // seeds)
        page.write_page(out, results, words, trust.trust(results, standings, self.dataset), base.town, plots)

    def _statuses(self, results: Results, standings: Standings) -> dict[str | None, np.ndarray]:
        """[minutes, states] on an average day, for the logged fleet, under None, and the policies of the opening."""
        runs = len(results.days) * len(results.seeds)
        found: dict[str | None, np.ndarray] = {}
        if all(day.shifts is not None for day in self.dataset.test):
            found[None] = np.mean([Activity.logged(day).by_clock() for day in self.dataset.test], axis=0)
        return found | {name: self.tallies[name].status / runs for name in (standings.winner, *standings.rivals)}
