"""`train.py experiment=NAME` for an experiment with a `study` block: many runs, one table.

Runs and scores are named by a hash of all that decides them, so the same command resumes, and experiments share them.
"""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from zoo.experiments.keys import digest
from zoo.experiments.launch import side_by_side, split_launcher
from zoo.experiments.plan import Study
from zoo.experiments.runs import plan_runs, train_missing
from zoo.experiments.scores import Column
from zoo.experiments.table import Entry, save_table, study_table
from zoo.hub.folder import read_description
from zoo.hub.loading import BUILT_IN_TASKS, is_class_path, load_named, model_folder
from zoo.settings.arguments import key_of
from zoo.settings.compose import read_config

STUDIES = "outputs/experiments"  # one folder for all, so that they share runs and the same command resumes


def is_study(arguments: Sequence[str]) -> bool:
    keys = [key_of(argument) for argument in arguments]
    if any(key.startswith("study.") for key in keys):
        return True
    experiment = [argument for argument, key in zip(arguments, keys, strict=True) if key == "experiment"]
    return bool(experiment) and "study" in read_config("train", experiment)


def run_study(arguments: Sequence[str], console: Console) -> None:
    launcher, arguments = split_launcher(arguments)
    config = read_config("train", arguments)
    study, root = Study.of(config, arguments), Path(config["out"] or STUDIES).expanduser()
    for name in study.add:
        load_named(name)  # a misspelt name should not wait for hours of training
    runs = plan_runs(study, root / "runs")
    tests = {title: Column(study, own, root / "scores") for title, own in study.tests.items()}
    chosen = [run for row in study.chosen_rows for run in runs[row.name]]
    train_missing(chosen, side_by_side(study.jobs, launcher), root, console)
    if study.only is not None:
        return

    entries = []
    for row in study.rows:
        trained = [run.folder / "model" for run in runs[row.name]]
        sources: list[str | Path] = [*trained] or [row.policy or row.name]
        console.print(f"Scoring {row.name}")
        scores = {title: [test.score(x, runs[row.name]) for x in sources] for title, test in tests.items()}
        models = [x for x in sources if x not in BUILT_IN_TASKS and not is_class_path(str(x))]
        budgets = list(filter(None, (read_description(model_folder(x)).get("budget") for x in models)))
        entries.append(Entry(row.name, scores, budgets, row.against or study.against))
    about = [test.about for test in tests.values()]
    table = study_table(entries, study.metrics, study.ranked, about)
    out = root / f"{study.name}-{digest(study.given)[:4]}"
    save_table(out, table.markdown(), table.csv())
    if curves := {name: [run.folder / "metrics.csv" for run in own] for name, own in runs.items() if own}:
        from zoo.evaluation.report.curves import save_curves

        save_curves(out, curves, entries[0].name)
    console.print(table.markdown(), f"Saved in {out}", sep="\n", soft_wrap=True)
