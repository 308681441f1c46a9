"""Sizing a fleet, for Python and for the command line alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from zoo.api import Entries, Entry, check_policies, dataset_for, load_entries
from zoo.city import City, load_city
from zoo.data.dataset import Dataset, sizing_dataset
from zoo.data.left_out import left_out, left_out_share, left_out_text
from zoo.data.summary import dropped_text
from zoo.errors import ZooError
from zoo.evaluation.compare import scenario_summary
from zoo.evaluation.cores import check_workers
from zoo.evaluation.parallel import JobRunner
from zoo.hub.loading import load
from zoo.hub.shared_scenario import DEFAULT_SCENARIO, can_play, task_of
from zoo.settings.arguments import plain_value
from zoo.settings.schema import checked_config
from zoo.sim.protocol import Policy, Scenario
from zoo.sim.scenarios import changed_fields, load_scenario, scenario_values
from zoo.sim.street.logged import reach_in_words, service_in_words
from zoo.sim.street.rules import MAX_CAPACITY
from zoo.sim.street.scenario import StreetScenario
from zoo.sizing import words
from zoo.sizing.delays import are_pickups_known, with_real_delays
from zoo.sizing.fleets import Sizes, rules_for, sizes_for, with_wide_limits
from zoo.sizing.misses import causes_of_misses
from zoo.sizing.outputs import write_outputs
from zoo.sizing.results import Option, Service, Sizing, Target
from zoo.sizing.search import search, standard_error
from zoo.sizing.trials import Trials
from zoo.storage import check_unused, claim_folder

# About how many sizes follow the first, from which the runner judges whether worker processes will pay.
LATER_SIZES = 8
# With more of the trips dropped, a fleet for the rest says little of the one that is needed.
MOST_LEFT_OUT = 0.5
Progress = Callable[[str, int, Service], None]  # policy name, seats, and what a size has just done


@dataclass(frozen=True)
class SizingPlan:
    target: Target
    policies: dict[str, Policy | str]  # a rule stays a name, as it is made anew for each fleet
    rules: list[StreetScenario]  # for each number of seats
    sizes: Sizes
    dataset: Dataset
    config: dict[str, Any]  # the checked settings, as plain values
    knows_pickups: bool  # else the answer is a range


def size_fleet(
    data: Any = None,
    served: float = 0.9,
    within_min: float = 8,
    policies: Entries | Entry = "nearest",
    seats: int | Sequence[int] | None = None,
    fleet: str | None = None,
    scenario: Scenario | Mapping[str, Any] | None = None,
    city: City | str | Path | None = None,
    check_days: int | None = None,
    episodes: int | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    workers: int | None = None,
) -> Sizing:
    """The smallest fleet that picks up the share `served` of all requests within `within_min` minutes.

    `data`, `policies`, `city`, `out` and `workers` are as in `evaluate`. `scenario`: a dict of the street's fields to
    change, or a scenario that has such changes. `dispatch-zoo size-fleet --help` explains the rest.
    The result's `vehicles` is None if no fleet meets the target, and its `answer` then says why.
    """
    numbers = {"served": served, "within_min": within_min, "seats": seats, "fleet": fleet, "check_days": check_days}
    numbers |= {"episodes": episodes, "seed": seed, "workers": workers}
    config = checked_config("size-fleet", {key: plain_value(key, value) for key, value in numbers.items()})
    folder = None if out is None else Path(out).expanduser()
    if folder is not None:
        check_unused(folder)
    name, changes = (scenario, {}) if isinstance(scenario, str) else (DEFAULT_SCENARIO, scenario or {})
    if not isinstance(changes, Scenario | Mapping):
        raise ZooError(f"scenario must be a scenario, its name or a dict of its fields, not {scenario!r}.")
    if isinstance(changes, Scenario):
        name, usual = changes.name, scenario_values(load_scenario(changes.name))
        changes = {key: value for key, value in scenario_values(changes).items() if value != usual[key]}
    plan = plan_sizing(config, policies, name, changes, data if isinstance(data, Mapping) else {"path": data}, city)
    return size_into(folder, plan)


def plan_sizing(
    config: dict[str, Any],
    entries: Any,
    scenario: str,
    changes: Mapping[str, Any],
    data: Mapping[str, Any],
    city: City | str | Path | None,
) -> SizingPlan:
    """Load and check everything, the cheap things first."""
    check_workers(config["workers"])
    target = Target(config["served"], config["within_min"])
    asked = rules_for(load_scenario(scenario), changes, target.within_min)
    if config["seats"] is not None and "capacity" in changes:
        raise ZooError("seats and scenario.capacity say the same thing. Give one of them.")
    seats = np.atleast_1d(asked.capacity if config["seats"] is None else config["seats"]).tolist()
    if not seats or not 1 <= min(seats) <= max(seats) <= MAX_CAPACITY:
        raise ZooError(f"seats must be whole numbers from 1 to {MAX_CAPACITY}, not {config['seats']!r}.")
    policies = load_entries("nearest" if entries is None else entries)
    for name, entry in policies.items():
        if not can_play(entry, asked):
            raise ZooError(f"{name} plays only {task_of(entry)}, and a fleet is sized on the street.")

    given_city = load_city(city) if isinstance(city, str | Path) else city
    read = partial(sizing_dataset, data, check_days=config["check_days"], service_days=asked.plays_service_days)
    dataset = dataset_for(policies, asked, given_city, read)
    if left_out_share(summary := dataset.summary) > MOST_LEFT_OUT:
        raise ZooError(
            f"{left_out_text(summary)} cannot be played ({dropped_text(left_out(summary))}), so no fleet can be sized "
            "for them all. Size one city at a time with data.bbox, or take those rows out of the file."
        )
    if not any(_requests(asked, dataset)):
        raise ZooError("No request falls in the hours that are played. Widen scenario.start_minute and .minutes.")
    sizes = sizes_for(dataset.city, dataset.train, dataset.test, config["fleet"])
    asked = with_wide_limits(asked, dataset.city, target.within_min)
    # With a fleet given, `for_days` fills in only the cost of a km and the demand.
    resolved = replace(replace(asked, vehicles=1).for_days(dataset.city, dataset.train), vehicles=None)
    check_policies(policies, resolved, dataset, "They are among the check days, so the check flatters it.")
    if dataset.city.platform is not None:
        dataset.summary["set_up"] = service_in_words(resolved)
    rules = [replace(resolved, capacity=count) for count in dict.fromkeys(seats)]
    config = config | {"policies": list(policies), "scenario": scenario_values(resolved)}
    return SizingPlan(target, policies, rules, sizes, dataset, config, are_pickups_known(dataset.city, changes))


def size_into(out: Path | None, plan: SizingPlan, progress: Progress = lambda *_: None) -> Sizing:
    if out is not None:
        claim_folder(out, plan.config | {"out": str(out)})
    dataset, city = plan.dataset, plan.dataset.city
    later_jobs = LATER_SIZES * (len(dataset.train) - 1)
    with JobRunner(city, [*dataset.train, *dataset.test], plan.config["workers"], later_jobs) as runner:
        options = [_size(plan, name, rules, runner, progress) for name in plan.policies for rules in plan.rules]
        options.sort(key=lambda option: (option.vehicles is None, option.vehicles or 0, -option.chosen.on_time))
        best, with_delays = options[0], None
        if not plan.knows_pickups and best.vehicles is not None:
            delayed = with_real_delays(replace(plan.rules[0], capacity=best.seats), plan.target.within_min)
            from_best = replace(plan, sizes=replace(plan.sizes, first=best.vehicles))
            # One seed will do, as these delays are themselves a guess.
            from_best = replace(from_best, config=plan.config | {"episodes": plan.config["episodes"] or 1})
            with_delays = _size(from_best, best.policy, delayed, runner, progress)
    sizing = Sizing(
        vehicles=best.vehicles,
        supply=best.supply,
        answer=[],
        target=plan.target,
        options=options,
        logged_peak=plan.sizes.logged_peak,
        days=[day.label for day in dataset.train],
        check_days=[day.label for day in dataset.test],
        seed=plan.config["seed"],
        scenario=scenario_summary(replace(plan.rules[0], capacity=best.seats), city),
        city={"name": city.name, "sha256": city.sha256},
        data=dataset.summary,
        left_out=left_out(dataset.summary),
        with_delays=with_delays,
        logged_wait_min=_logged_wait_min(dataset),
    )
    sizing = replace(sizing, answer=words.answer(sizing))
    if out is not None:
        write_outputs(out, sizing, city)
    return sizing


def _size(plan: SizingPlan, name: str, rules: StreetScenario, runner: JobRunner, progress: Progress) -> Option:
    entry, dataset, sizes, target = plan.policies[name], plan.dataset, plan.sizes, plan.target

    def policy_for(scenario: StreetScenario) -> Policy:
        return entry if isinstance(entry, Policy) else load(entry, dataset.city, scenario)

    def on_played(service: Service) -> None:
        progress(name, rules.capacity, service)

    trials = Trials(name, policy_for, rules, sizes, target, dataset, plan.config["seed"], runner, on_played)
    requests = sum(_requests(rules, dataset))
    size = search(trials.share, target.served, sizes.first, sizes.largest, requests, plan.config["episodes"])
    option = Option(name, rules.capacity, trials.curve(), size)
    scenario = sizes.scenario(rules, option.chosen.vehicles)
    if size is None:
        played = dataset.city, dataset.train, plan.config["seed"]
        return replace(option, misses=causes_of_misses(policy_for(scenario), scenario, *played, target.within_min))
    shares, seeds = {service.vehicles: service.on_time for service in option.curve}, option.chosen.seeds
    return replace(
        option,
        supply=sizes.supply(size),
        standard_error=standard_error(shares, size, target.served, requests) / seeds**0.5,
        check=trials.check(size, seeds),
        reach=reach_in_words(scenario, dataset.city, dataset.train),
        settings=changed_fields(scenario, dataset.city),
    )


def _logged_wait_min(dataset: Dataset) -> float | None:
    waits = [day.logged_wait_min for day in dataset.train if day.logged_wait_min is not None]
    return float(np.nanmean(np.concatenate(waits))) if waits else None


def _requests(rules: StreetScenario, dataset: Dataset) -> list[int]:
    """Of each sizing day, in the hours that are played."""
    return [np.diff(day.minute.searchsorted(rules.span(day))).item() for day in dataset.train]
