"""What an experiment's `study` block asks for."""

from dataclasses import dataclass, field
from typing import Any

from zoo.errors import ZooError
from zoo.settings.arguments import key_of
from zoo.settings.schema import Count, Seed
from zoo.settings.typed import checked


@dataclass(frozen=True)
class Row:
    name: str
    train: str | None = None  # arguments of train.py; None: the row is a policy that exists
    init: str | None = None  # an earlier row, from whose model of the same seed each run starts
    policy: str | None = None  # by default, the row's name
    seeds: list[Seed] | None = None  # of training; by default the study's
    against: str | None = None  # by default the study's


@dataclass(frozen=True)
class Study:
    """The first row is the baseline, over which gains are measured."""

    name: str
    given: list[str]  # the user's own arguments, which reach every run and test
    scenario: str  # of every run that names no other
    rows: list[Row]
    tests: dict[str, str]  # a column's title: its arguments
    shared: str = ""  # arguments of every run
    seeds: list[Seed] = field(default_factory=lambda: [0])
    against: str | None = None  # a row whose gain is subtracted from each other row's
    metrics: list[str] = field(default_factory=list)  # shown for the first test
    ranked: bool = False
    add: list[str] = field(default_factory=list)  # policies that join as rows
    jobs: Count = 1  # runs at a time
    only: list[str] | None = None  # train these rows, and stop

    @classmethod
    def of(cls, config: dict[str, Any], arguments: list[str]) -> "Study":
        keys = [key_of(argument) for argument in arguments]
        chosen = dict(zip(keys, arguments, strict=True))
        if "experiment" not in chosen or "rows" not in config["study"]:
            raise ZooError("study.* settings need an experiment that has a study, such as hailing_leaderboard.")
        if taken := {"model", "seed", "init", "resume"}.intersection(keys):
            raise ZooError(f"This experiment sets {taken.pop()} for each run itself.")
        if config["trainer"]["devices"] != 1:
            raise ZooError("An experiment gives each run one device. study.jobs=N trains several runs at a time.")
        is_studys = [key in ("experiment", "out") or key.startswith("study.") for key in keys]
        given = [argument for argument, drop in zip(arguments, is_studys, strict=True) if not drop]
        name, scenario = chosen["experiment"].partition("=")[2], config["scenario"]["name"]
        own = {"name": name, "given": given, "scenario": scenario, "rows": []}
        settings = checked("study", config["study"] | own, cls)
        listed = [*checked("study.rows", config["study"]["rows"], list[Row | str]), *settings.get("add", [])]
        study = cls(**settings | {"rows": [Row(x) if isinstance(x, str) else Row(**x) for x in listed]})
        study._check()
        return study

    @property
    def chosen_rows(self) -> list[Row]:
        return [row for row in self.rows if self.only is None or row.name in self.only]

    def _check(self) -> None:
        if not (self.seeds and self.rows and self.tests):
            raise ZooError("study.seeds, study.rows and study.tests each need at least one entry.")
        names = [row.name for row in self.rows]
        if len(set(names)) < len(names):
            raise ZooError(f"Two rows are named {max(names, key=names.count)!r}.")
        for name in (self.against, *(self.only or []), *(row.against for row in self.rows)):
            if name is not None and name not in names:
                raise ZooError(f"{self.name} has no row {name!r}. Its rows: {', '.join(names)}.")
        trained: dict[str, set[int]] = {}
        for row in self.rows:
            seeds = set(row.seeds or self.seeds)
            if row.init is not None and (row.train is None or not seeds <= trained.get(row.init, set())):
                raise ZooError(f"The row {row.name!r} must be trained, and its init be an earlier row with its seeds.")
            if row.train is not None:
                trained[row.name] = seeds
