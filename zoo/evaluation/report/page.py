"""The page: one file, with its figures inside it."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from zoo.data.summary import summary_lines
from zoo.evaluation.report.canvas import WIDTH, Plot
from zoo.evaluation.report.opening import Opening
from zoo.evaluation.report.tables import PageTable, page_fleet_tables, page_tables
from zoo.evaluation.report.trust import Point
from zoo.evaluation.results import Results
from zoo.sim.tasks import task_named
from zoo.storage import atomic


def write_page(
    out: Path, results: Results, opening: Opening, trust: Sequence[Point], town: str | None, plots: Sequence[Plot]
) -> None:
    main, others = page_tables(results)
    render_page(
        out,
        __package__,
        plots,
        results=results,
        opening=opening,
        trust=trust,
        town=town,
        main=main,
        others=others,
        stress=PageTable(*results.stress_cells()) if results.stress else None,
        fleet=page_fleet_tables(results),
        fleet_sentence=results.fleet and _fleet_in_words(results, opening.winner),
        fleet_caption=task_named(results.scenario["task"]).fleet_caption,
        data=summary_lines(results.data),
    )


def render_page(out: Path, package: str, plots: Sequence[Plot], **content: Any) -> None:
    """That package's `page.html`, in this one's layout. The plots' files must be in `figures/` by now."""
    loader = ChoiceLoader([PackageLoader(package, "."), PackageLoader(__package__, ".")])
    template = Environment(loader=loader, autoescape=True, undefined=StrictUndefined).get_template("page.html")
    images = {plot.name: image for plot in plots if (image := _image(plot, out / "figures"))}
    page = template.render(plots=plots, images=images, **content)
    with atomic(out / "report.html") as draft:
        draft.write_text(page, encoding="utf-8")


def _image(plot: Plot, folder: Path) -> dict[str, str] | None:
    if plot.animation is not None:
        file, width = plot.animation, "auto"
    elif plot.figure is not None:
        file, width = folder / f"{plot.name}.png", f"{plot.figure.get_figwidth() / WIDTH:.0%}"
    else:
        return None
    return {"source": f"data:image/{file.suffix[1:]};base64,{b64encode(file.read_bytes()).decode()}", "width": width}


def _fleet_in_words(results: Results, name: str) -> str:
    def did(figures: Mapping[str, float]) -> str:
        if "vehicles" not in figures:
            return f"served {figures['service_rate']:.0%} of the requests"
        empty = f", and drove {figures['empty_share']:.0%} of its km empty" if "empty_share" in figures else ""
        return f"served {figures['orders_served']:,.0f} orders a day with {figures['vehicles']:,.0f} vehicles{empty}"

    logged, simulated = results.fleet["logged"], results.fleet["simulated"][name]
    return f"The real fleet {did(logged)}. Under “{name}”, the simulated one {did(simulated)}."
