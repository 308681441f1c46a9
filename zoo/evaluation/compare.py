"""Play every policy on the same days, orders and seeds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from zoo.city import City, Day
from zoo.errors import ZooError
from zoo.evaluation.intervals import (
    ENOUGH_DAYS,
    as_lists,
    coverage,
    covers_days,
    defined_mean,
    estimate,
    gain,
    orrir,
    served_metric,
    share_of_bound,
)
from zoo.evaluation.parallel import JobRunner
from zoo.evaluation.results import Results
from zoo.evaluation.weighting import Measured, measure, plain_samples, weighted_samples
from zoo.sim.protocol import Bound, Outcome, Policy, Scenario
from zoo.sim.rollout import Recorder, SplitRecorder, rollout
from zoo.sim.scenarios import changed_fields, scenario_values

MAX_EPISODES = 1000
Listener = Callable[[str, int, Outcome], None]  # policy name, episode number, outcome


def play(
    policy: Policy, scenario: Scenario, city: City, day: Day, seed: int, record: Recorder | None = None
) -> list[Outcome]:
    """The episodes of one day under one seed."""
    rng = np.random.default_rng([seed, day.number, 2])
    simulators = scenario.simulators(city, day, seed)
    return [policy.solve(x) if isinstance(policy, Bound) else rollout(x, policy, rng, record) for x in simulators]


@dataclass(frozen=True)
class _Played:
    measured: Measured
    outcomes: list[Outcome]  # if anyone listens
    notes: list[Any]


@dataclass(frozen=True)
class PolicyPlayer:
    """A policy with all that it needs to play, in this process or in a worker."""

    name: str
    policy: Policy
    scenario: Scenario
    city: City
    record: Recorder | None
    has_listeners: bool

    @property
    def can_be_copied(self) -> bool:
        return self.record is None or isinstance(self.record, SplitRecorder)

    @property
    def runs_users_code(self) -> bool:
        are_ours = all(type(each).__module__.startswith("zoo.") for each in (self.policy, self.scenario))
        return not are_ours or bool(getattr(self.scenario, "reward", None))

    @property
    def wants_notes(self) -> bool:
        return isinstance(self.record, SplitRecorder) and not self.record.is_full

    def __call__(self, day: Day, seed: int, takes_notes: bool) -> _Played:
        record, notes = self.record, []
        if isinstance(split := record, SplitRecorder):
            record = (lambda *step: notes.append(split.note(*step))) if takes_notes else None
        outcomes = play(self.policy, self.scenario, self.city, day, seed, record)
        kept = [note for note in notes if note is not None]
        return _Played(measure(outcomes, self.city), outcomes if self.has_listeners else [], kept)


def compare(
    policies: Mapping[str, Policy],
    scenario: Scenario,
    city: City,
    days: Sequence[Day],
    seeds: Sequence[int],
    listeners: Iterable[Listener] = (),
    recorders: Mapping[str, Recorder] | None = None,
    workers: int | None = None,
) -> Results:
    """`workers` is the most processes that play, by default one for each core. Listeners and recorders run in this one.

    A policy whose recorder is no `SplitRecorder` plays here too, as does the user's code unless `workers` is given.
    """
    names, listeners = list(policies), list(listeners)
    players = [PolicyPlayer(x, policies[x], scenario, city, (recorders or {}).get(x), bool(listeners)) for x in names]
    rows: dict[str, list[Measured]] = {name: [] for name in names}
    episodes = dict.fromkeys(names, 0)
    with JobRunner(city, days, workers) as jobs:
        for player in players:
            jobs.add(player, range(len(days)), seeds)
        for job, played in jobs:
            name, record = names[job.player], players[job.player].record
            rows[name].append(played.measured)
            if isinstance(record, SplitRecorder):
                for note in played.notes:
                    record.keep(note)
            for outcome in played.outcomes:
                for listen in listeners:
                    listen(name, episodes[name], outcome)
                episodes[name] += 1
    bound = next((name for name, policy in policies.items() if isinstance(policy, Bound)), None)
    results = _summarise(rows, bound, scenario, city, days, seeds)
    il = next((name for name, policy in policies.items() if policy.model == "il"), None)
    if il is not None:
        served = served_metric(results.samples[il])
        shares = {name: results.sample_tables(name)[served] for name in names}
        for name, own in shares.items():
            results.policies[name]["orrir"] = estimate(orrir(own, shares[il]))
    return results


def scenario_summary(scenario: Scenario, city: City) -> dict[str, Any]:
    changed = changed_fields(scenario.resolve(city), city)
    return scenario_values(scenario) | {"id": f"{scenario.name}-v{scenario.version}", "changed": changed}


def episode_seeds(episodes: Any, first: int = 0) -> range:
    if not isinstance(episodes, int) or not 1 <= episodes <= MAX_EPISODES:
        raise ZooError(f"episodes must be a whole number from 1 to {MAX_EPISODES}, not {episodes!r}.")
    if not isinstance(first, int | np.integer) or first < 0:
        raise ZooError(f"seed must be a whole number from 0, not {first!r}.")
    return range(first, first + episodes)


def _summarise(
    rows: Mapping[str, Sequence[Measured]],
    bound: str | None,
    scenario: Scenario,
    city: City,
    days: Sequence[Day],
    seeds: Sequence[int],
) -> Results:
    plain = {name: plain_samples(own, len(days)) for name, own in rows.items()}
    weighted = {name: weighted_samples(own, len(days)) for name, own in rows.items()}
    tables = {name: plain[name] | weighted[name] for name in rows}  # policy, metric: [days, seeds]
    intervals = coverage(len(days), len(seeds))
    seeds_differ = any(np.ptp(table[scenario.objective], axis=1).any() for table in tables.values())
    if not seeds_differ and not covers_days(len(days), len(seeds)):  # an interval of no width would claim certainty
        intervals = f"Every seed played alike, as with logged shifts, so an interval needs {ENOUGH_DAYS} days."
        tables = {
            name: {key: defined_mean(values.reshape(1, 1, -1), axis=2) for key, values in table.items()}
            for name, table in tables.items()
        }
    objective = {name: table[scenario.objective] for name, table in tables.items()}
    baseline = scenario.rules[0] if scenario.rules[0] in tables else next(iter(tables))
    paired = {
        name: {other: gain(own, objective[other]) for other in tables if other != name}
        for name, own in objective.items()
    }
    policies = {name: {key: estimate(values) for key, values in table.items()} for name, table in tables.items()}
    for name, metrics in policies.items():
        metrics["gain"] = gain(objective[name], objective[baseline])
        if bound is not None:
            metrics["hindsight_share"] = estimate(share_of_bound(objective[name], objective[bound]))
    return Results(
        scenario=scenario_summary(scenario, city),
        city={"name": city.name, "sha256": city.sha256},
        days=[day.label for day in days],
        seeds=list(seeds),
        objective=scenario.objective,
        baseline=baseline,
        bound=bound,
        intervals=intervals,
        policies=policies,
        paired=paired,
        samples={name: {key: as_lists(values) for key, values in own.items()} for name, own in plain.items()},
        weighted={name: {key: as_lists(values) for key, values in own.items()} for name, own in weighted.items()},
    )
