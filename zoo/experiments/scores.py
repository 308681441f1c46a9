"""One column of a study: a scenario and days on which each policy is played once, and then remembered."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zoo.city import load_city
from zoo.data.dataset import evaluation_dataset, fingerprint
from zoo.evaluation.compare import compare, episode_seeds, scenario_summary
from zoo.evaluation.intervals import as_lists
from zoo.evaluation.preparation import scenario_for
from zoo.evaluation.results import title_of
from zoo.experiments.keys import code_digest, digest, named_modules
from zoo.experiments.plan import Study
from zoo.experiments.runs import PlannedRun
from zoo.experiments.table import Scores
from zoo.hub.folder import read_description
from zoo.hub.kinds import policy_class
from zoo.hub.loading import BUILT_IN_TASKS, is_class_path, load, load_named, model_folder
from zoo.settings.compose import read_config
from zoo.sim.protocol import Policy
from zoo.sim.scenarios import chosen_scenario, scenario_values
from zoo.storage import write_json


class Column:
    def __init__(self, study: Study, arguments: str, folder: Path) -> None:
        config = read_config("train", [f"experiment={study.name}", *study.given, *arguments.split()])
        asked, city = chosen_scenario(config["scenario"]), load_city(config["city"]) if config["city"] else None
        self.dataset = evaluation_dataset(config["data"], city, asked.bundled_city, asked.plays_service_days)
        self.city, self.days = self.dataset.city, self.dataset.test
        self.scenario = scenario_for(asked, self.dataset)
        self.seeds, self.folder, self.wants_td = episode_seeds(config["episodes"]), folder, "td_online" in study.metrics
        self.workers = config["workers"]
        self.is_timed = any(metric.endswith("_ms") for metric in study.metrics)
        self.setting = [
            scenario_values(self.scenario),
            fingerprint(self.city, self.days),
            len(self.seeds),
            self.wants_td,
        ]

    @property
    def about(self) -> str:
        return title_of(scenario_summary(self.scenario, self.city), self.city.name, [day.label for day in self.days])

    def score(self, source: str | Path, runs: Sequence[PlannedRun]) -> Scores:
        if is_class_path(str(source)):  # its code may have changed
            return self._play(load_named(str(source)), None)
        if source in BUILT_IN_TASKS:
            what, modules = str(source), []
        else:
            description = read_description(model_folder(source))
            what, modules = description["sha256"], [getattr(policy_class(description), "__module__", "zoo")]
        code = code_digest(*modules, *named_modules(scenario_values(self.scenario)))
        file = self.folder / f"{digest(what, self.setting, code)}.json"
        if self.is_timed or not file.exists():
            scores = self._play(load(source, self.city, self.scenario), runs[0] if runs else None)
            write_json(file, {name: as_lists(x) for name, x in scores.items()})
        return {name: np.array(x, dtype=float) for name, x in json.loads(file.read_text(encoding="utf-8")).items()}

    def _play(self, policy: Policy, run: PlannedRun | None) -> Scores:
        self.scenario.check_policy(policy.name or type(policy).__name__, policy, self.city)
        results = compare({"own": policy}, self.scenario, self.city, self.days, self.seeds, workers=self.workers)
        scores = results.sample_tables("own")
        if self.wants_td and run is not None:
            from zoo.experiments.td_errors import td_errors
            from zoo.training.building import build_parts

            method, _ = build_parts(run.config, self.city, self.scenario, self.days)
            scores |= td_errors(method, policy, self.days, self.seeds)
        return scores | {"objective": scores[self.scenario.objective]}
