"""The page: one file, with its figures inside it."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from zoo.data.summary import summary_lines
from zoo.evaluation.report.canvas import WIDTH, Plot
from zoo.evaluation.report.tables import fleet_table, page_tables
from zoo.evaluation.results import Results
from zoo.sim.tasks import task_named
from zoo.storage import atomic


def write_page(out: Path, results: Results, episode: str, plots: Sequence[Plot]) -> None:
    """The plots' files must be in `figures/` by now."""
    images = {
        plot.name: {
            "png": b64encode((out / "figures" / f"{plot.name}.png").read_bytes()).decode(),
            "percent": round(100 * plot.figure.get_figwidth() / WIDTH),
        }
        for plot in plots
        if plot.figure is not None
    }
    main, others = page_tables(results)
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    page = templates.get_template("page.html").render(
        results=results,
        main=main,
        others=others,
        fleet=fleet_table(results),
        fleet_caption=task_named(results.scenario["task"]).fleet_caption,
        data=[*summary_lines(results.data), ("Episode", episode)],
        plots=plots,
        images=images,
    )
    with atomic(out / "report.html") as draft:
        draft.write_text(page, encoding="utf-8")
