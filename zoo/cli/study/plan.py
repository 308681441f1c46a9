"""What an experiment's `study` block asks for."""

from dataclasses import dataclass, field
from typing import Any

from zoo.errors import ZooError


@dataclass(frozen=True)
class Row:
    name: str
    train: str | None = None  # arguments of train.py; None: the row is a policy that exists
    policy: str | None = None  # by default, the row's name
    seeds: list[int] | None = None  # of training; by default the study's
    against: str | None = None  # by default the study's


@dataclass(frozen=True)
class Study:
    """The first row is the baseline, over which gains are measured."""

    name: str
    given: list[str]  # the user's own arguments, which reach every run and test
    rows: list[Row]
    tests: dict[str, str]  # a column's title: its arguments
    shared: str = ""  # arguments of every run
    seeds: list[int] = field(default_factory=lambda: [0])
    against: str | None = None  # a row whose gain is subtracted from each other row's
    metrics: list[str] = field(default_factory=list)  # shown for the first test
    ranked: bool = False
    add: list[str] = field(default_factory=list)  # policies that join as rows
    jobs: int = 1  # runs at a time
    only: list[str] | None = None  # train these rows, and stop

    @classmethod
    def of(cls, config: dict[str, Any], arguments: list[str]) -> "Study":
        keys = [argument.lstrip("+").partition("=")[0] for argument in arguments]
        chosen = dict(zip(keys, arguments, strict=True))
        if "experiment" not in chosen or "rows" not in config["study"]:
            raise ZooError("study.* settings need an experiment that has a study, such as hailing_leaderboard.")
        if taken := {"model", "seed", "init"}.intersection(keys):
            raise ZooError(f"This experiment sets {taken.pop()} for each run itself.")
        if config["trainer"]["devices"] != 1:
            raise ZooError("An experiment gives each run one device. study.jobs=N trains several runs at a time.")
        is_own = [key in ("experiment", "out") or key.startswith("study.") for key in keys]
        given = [argument for argument, own in zip(arguments, is_own, strict=True) if not own]
        try:
            rows = [Row(x) if isinstance(x, str) else Row(**x) for x in config["study"]["rows"]]
            rows += [Row(name) for name in config["study"].get("add", [])]
            study = cls(chosen["experiment"].partition("=")[2], given, **config["study"] | {"rows": rows})
        except TypeError as error:
            raise ZooError(f"Cannot read the study: {str(error).partition('() ')[2]}.") from None
        study._check()
        return study

    @property
    def chosen_rows(self) -> list[Row]:
        return [row for row in self.rows if self.only is None or row.name in self.only]

    def _check(self) -> None:
        if not all(isinstance(x, list) for x in (self.seeds, self.add, self.only or [])) or not self.seeds:
            raise ZooError("study.seeds, study.add and study.only are lists, as in study.seeds=[0,1].")
        if not isinstance(self.jobs, int) or self.jobs < 1:
            raise ZooError(f"study.jobs must be a whole number, at least 1, not {self.jobs!r}.")
        names = [row.name for row in self.rows]
        if len(set(names)) < len(names):
            raise ZooError(f"Two rows are named {max(names, key=names.count)!r}.")
        for name in (self.against, *(self.only or []), *(row.against for row in self.rows)):
            if name is not None and name not in names:
                raise ZooError(f"{self.name} has no row {name!r}. Its rows: {', '.join(names)}.")
