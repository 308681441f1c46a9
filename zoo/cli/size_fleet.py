"""`dispatch-zoo size-fleet`."""

import shlex
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from zoo.evaluation.display import make_console, show_summary
from zoo.evaluation.wording import counted
from zoo.hub.shared_scenario import DEFAULT_SCENARIO
from zoo.settings.arguments import key_of
from zoo.settings.compose import read_config
from zoo.sizing import words
from zoo.sizing.results import Service, Sizing
from zoo.sizing.run import plan_sizing, size_into
from zoo.storage import check_unused
from zoo.training.folder import default_out


def run(arguments: list[str]) -> None:
    config = read_config("size-fleet", arguments)
    out = Path(config["out"]).expanduser() if config["out"] else default_out("size-fleet")
    check_unused(out)
    fields, typed = config.get("scenario") or {}, set(map(key_of, arguments))
    changes = {key: value for key, value in fields.items() if f"scenario.{key}" in typed}
    name = fields.get("name", DEFAULT_SCENARIO)
    plan = plan_sizing(config, config["policies"], name, changes, config["data"], config["city"])
    console = make_console()
    show_summary(console, plan.dataset)
    with console.status("Searching") as status:

        def show(policy: str, seats: int, service: Service) -> None:
            played = f"{policy}, {counted(seats, 'seat')}: {words.fleet_size(service)}"
            status.update(Text(f"{played} reached {words.floored_percent(service.on_time)}"))

        sizing = size_into(out, plan, show)
    _show_curves(console, sizing)
    headline, *rest = sizing.answer
    console.print(Text(headline, style="bold"), *rest, "", *words.cautions(sizing), "", sep="\n")
    if sizing.vehicles is not None:
        best, data = sizing.options[0], [x for x in arguments if key_of(x).partition(".")[0] == "data"]
        settings = [f"scenario.{key}={value}" for key, value in best.settings.items()]
        replay = ["eval", *data, f"city={out / 'city'}", f"policies=[{best.policy}]", f"scenario={name}", *settings]
        console.print(f"To play this fleet: dispatch-zoo {shlex.join(replay)}", soft_wrap=True)
    console.print(f"Saved in {out}. Open {out / 'report.html'} for the curve.", soft_wrap=True)


def _show_curves(console: Console, sizing: Sizing) -> None:
    for option in sizing.options:
        headings, rows = words.curve_cells(sizing, option)
        table = Table(title=Text(words.label(sizing, option)), box=box.SIMPLE_HEAD, pad_edge=False)
        for heading in (*headings, ""):
            table.add_column(heading, justify="right")
        for service, row in zip(option.curve, rows, strict=True):
            is_answer = service.vehicles == option.vehicles
            table.add_row(*row, "smallest" if is_answer else "", style="bold" if is_answer else None)
        console.print(table)
