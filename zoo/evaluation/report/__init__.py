"""`report.html`, `results.csv` and `figures/`, from what is gathered while the policies play."""

from collections.abc import Mapping
from pathlib import Path

from zoo.data.dataset import Dataset
from zoo.evaluation.report.tables import write_csv
from zoo.evaluation.report.tally import Tally
from zoo.evaluation.report.values import value_reader
from zoo.evaluation.results import Results
from zoo.sim.protocol import Outcome, Policy, Scenario
from zoo.sim.tasks import task_named


class Report:
    """Give `listen` and `recorders` to `compare`, then `write`. Its memory does not grow with the episodes."""

    def __init__(self, policies: Mapping[str, Policy], scenario: Scenario, dataset: Dataset) -> None:
        self.city, self.references = dataset.city, scenario.references
        scenario = scenario.resolve(self.city)
        self.task = task_named(scenario.task).view(scenario, self.city, dataset.test)
        self.tallies = {name: Tally(self.city, self.task.ride_min) for name in policies}
        readers = {name: value_reader(policy, scenario, dataset) for name, policy in policies.items()}
        self.recorders = {name: reader for name, reader in readers.items() if reader is not None}

    def listen(self, name: str, episode: int, outcome: Outcome) -> None:
        self.tallies[name].add(outcome)

    def write(self, out: Path, results: Results) -> None:
        from zoo.evaluation.report import canvas, charts, maps, page  # matplotlib takes a second to import

        names = self._by_interest(results)
        tallies = {name: self.tallies[name] for name in names}
        readers = {name: self.recorders[name] for name in names if name in self.recorders}
        with canvas.paper_style():
            looks = canvas.looks_of(names, results.baseline, results.bound)
            plots = [
                charts.gains(results, looks),
                charts.learning(out, self.references[0]),
                charts.service(tallies, looks, self.task, results),
                charts.waits(tallies, looks, self.task),
                maps.demand_and_losses(tallies, self.city, self.task, results),
                maps.values(readers, self.task),
            ]
            for plot in filter(None, plots):
                plot.save(out / "figures")
        write_csv(out / "results.csv", results)
        page.write_page(out, results, self.task.episode, list(filter(None, plots)))

    def _by_interest(self, results: Results) -> list[str]:
        """Models and users' own policies, then the rules, then the bound; the best first within each."""

        def rank(name: str) -> tuple[bool, bool, float]:
            return (
                name == results.bound,
                name in self.references,
                -(results.policies[name][results.objective]["mean"] or 0),
            )

        return sorted(results.policies, key=rank)
