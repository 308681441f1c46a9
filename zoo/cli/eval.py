"""`dispatch-zoo eval`."""

from pathlib import Path

from zoo.api import plan_comparison
from zoo.evaluation.compare import episode_seeds
from zoo.evaluation.cores import check_workers
from zoo.evaluation.display import make_console, show_comparison, show_set_up
from zoo.evaluation.stress import check_stress
from zoo.settings.compose import read_config
from zoo.sim.scenarios import chosen_scenario, scenario_values
from zoo.storage import check_unused, claim_folder
from zoo.training.folder import default_out


def run(arguments: list[str]) -> None:
    config = read_config("eval", arguments)
    out = Path(config["out"]).expanduser() if config["out"] else default_out("eval")
    check_unused(out)
    check_workers(config["workers"])
    seeds, fields = episode_seeds(config["episodes"], config["seed"]), config.get("scenario") or {}
    scenario, changes = (chosen_scenario(fields), {}) if "task" in fields else (None, fields)
    plan = plan_comparison(config["policies"], scenario, changes, config["data"], config["city"])
    if config["stress"]:
        check_stress(plan.scenario, plan.policies)
    console = make_console()
    show_set_up(console, plan.dataset, plan.asked, plan.scenario)
    claim_folder(
        out, config | {"out": str(out), "policies": list(plan.policies), "scenario": scenario_values(plan.scenario)}
    )
    show_comparison(
        console,
        out,
        plan.policies,
        plan.scenario,
        plan.dataset,
        seeds,
        config["workers"],
        config["animate"],
        config["stress"],
    )
