"""`train.py experiment=NAME` for an experiment with a `study` block: many runs, one table.

Runs and scores are named by a hash of all that decides them, so the same command resumes, and experiments share them.
"""

from pathlib import Path
from typing import Any

from zoo.cli.display import make_console
from zoo.cli.study.keys import digest
from zoo.cli.study.plan import Study
from zoo.cli.study.runs import plan_runs, train_missing
from zoo.cli.study.scores import Column
from zoo.evaluation.study import Entry, study_table
from zoo.hub.folder import read_description
from zoo.hub.loading import BUILT_IN_TASKS, is_class_path, load_named, model_folder
from zoo.storage import atomic


def run_study(config: dict[str, Any], arguments: list[str]) -> None:
    study, root, console = Study.of(config, arguments), Path(config["out"]), make_console()
    for name in study.add:
        load_named(name)  # a misspelt name should not wait for hours of training
    runs = plan_runs(study, root / "runs")
    tests = {title: Column(study, own, root / "scores") for title, own in study.tests.items()}
    train_missing([run for row in study.chosen_rows for run in runs[row.name]], study.jobs, console)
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
    table, out = (
        study_table(entries, study.metrics, study.ranked, about),
        root / f"{study.name}-{digest(study.given)[:4]}",
    )
    for name, text in {"table.md": table.markdown(), "table.csv": table.csv()}.items():
        with atomic(out / name) as draft:
            draft.write_text(text, encoding="utf-8")
    if curves := {name: [run.folder / "metrics.csv" for run in own] for name, own in runs.items() if own}:
        from zoo.evaluation.report.curves import save_curves

        save_curves(out, curves, entries[0].name)
    console.print(table.markdown(), f"Saved in {out}", sep="\n", soft_wrap=True)
