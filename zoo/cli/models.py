"""`dispatch-zoo models`."""

from rich import box
from rich.table import Table

from zoo.errors import ZooError
from zoo.evaluation.display import make_console
from zoo.hub.card import estimate_text
from zoo.hub.folder import read_description
from zoo.hub.published import published_folders
from zoo.settings.compose import read_config


def run(arguments: list[str]) -> None:
    name, folders = read_config("models", arguments)["name"], published_folders()
    if name is not None:
        if str(name) not in folders:
            raise ZooError(f"Unknown model {name!r}. Choose from: {', '.join(folders)}.")
        print((folders[str(name)] / "README.md").read_text(encoding="utf-8"), end="")
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, caption="dispatch-zoo models name=NAME prints a model's card.")
    table.add_column("model", no_wrap=True)
    for heading in ("score", "gain (95% interval)", "over", "measured on"):
        table.add_column(heading, overflow="fold")
    for name, folder in folders.items():
        description = read_description(folder)
        scores = description.get("scores", {})
        objective = description["check"]["metric"]
        score = f"{scores[objective]['mean']:,.0f} {objective}" if scores else ""
        table.add_row(name, score, estimate_text("gain", scores.get("gain")), scores.get("baseline"), scores.get("on"))
    make_console().print(table)
