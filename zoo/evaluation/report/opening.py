"""The report's first sentences: what was compared, what won, and by how much."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from zoo.data.dataset import FEW_ORDERS
from zoo.evaluation.report.canvas import clock
from zoo.evaluation.report.differences import Difference, could_be_chance, differences, has_interval
from zoo.evaluation.report.standings import Standings
from zoo.evaluation.results import Results
from zoo.evaluation.wording import counted, listed
from zoo.sim.protocol import Policy
from zoo.sim.tasks import TaskView

RULES_IN_WORDS = {
    "nearest": "sends the nearest free vehicle",
    "planner": "plans ahead from the city's usual day",
    "first_come": "serves the longest wait first",
    "highest_price": "serves the highest fare first",
    "myopic": "takes what is best right now",
    "time_priced": "puts a price on each vehicle's time",
    "random": "matches at random",
}
SETBACKS = {
    "income": "lower fares",
    "served": "fewer orders served",
    "wait_min": "longer waits",
    "detour_min": "longer detours",
    "km": "more km",
    "empty_km": "more empty km",
}
SLIGHT = 0.01  # a smaller setback, as a share of the rival's figure, stays out of the headline


@dataclass(frozen=True)
class HeadToHead:
    """The winner against one rival."""

    rival: str
    sentence: str
    differences: list[Difference]


@dataclass(frozen=True)
class Opening:
    headline: str
    compared: str
    per: str  # what the totals cover, such as "a day"
    winner: str
    head_to_heads: list[HeadToHead]


def opening(results: Results, standings: Standings, kinds: Mapping[str, str], task: TaskView, orders: int) -> Opening:
    """`kinds` says in a few words what each policy is, and `orders` is how many the days hold."""
    per = "a window" if task.starts else "a day"
    head_to_heads = []
    for rival in standings.rivals:
        found = differences(results, standings.winner, rival, per)
        clauses = [each.in_words for each in found if not each.is_nil]
        gain = results.paired[standings.winner][rival]["mean"]
        if clauses and gain and not found[0].is_nil:
            clauses[0] += f" ({share_text(gain, '+')})"
        sentence = f"Against {_with_role(rival, standings)}, “{standings.winner}” {listed(clauses) or 'did the same'}."
        head_to_heads.append(HeadToHead(rival, sentence, found))
    compared = _compared(results, standings, kinds, task, orders)
    return Opening(_headline(results, standings, head_to_heads, orders), compared, per, standings.winner, head_to_heads)


def kind_of(name: str, policy: Policy, is_rule: bool) -> str:
    if is_rule:
        does = RULES_IN_WORDS.get(policy.name or name)
        return f"a rule that {does}" if does else "a built-in rule"
    return "a trained model" if policy.model else "your own policy"


def share_text(share: float, sign: str = "") -> str:
    """With a second decimal where one would say too little."""
    return format(share, f"{sign}.{1 if abs(share) >= 0.01 else 2}%").replace("-", "\N{MINUS SIGN}")


def _headline(results: Results, standings: Standings, head_to_heads: Sequence[HeadToHead], orders: int) -> str:
    winner, objective = standings.winner, results.objective
    if not standings.rivals:
        return f"“{winner}” was played alone, so nothing won"
    if orders < FEW_ORDERS:
        return "No winner: there were too few orders to tell"
    second, rival = standings.ranked[1], standings.rivals[0]
    lead, gain = results.paired[winner][second], results.paired[winner][rival]["mean"]
    is_level = results.policies[winner][objective]["mean"] == results.policies[second][objective]["mean"]
    if is_level or could_be_chance(lead):
        return f"No clear winner: “{winner}” and “{second}” are too close in {objective} to tell apart"
    outcome = "won" if has_interval(lead) else f"came first on {counted(len(results.days), 'day')}"
    margin = "" if gain is None else f"{share_text(gain)} "
    found = head_to_heads[0].differences
    worse = [x for x in found if x.verdict == "worse" and abs(x.own - x.other) > SLIGHT * x.other]
    but = f", but {listed([SETBACKS[x.key] for x in worse])}" if worse else ""
    return f"“{winner}” {outcome}, with {margin}more {objective} than {_with_role(rival, standings)}{but}"


def _with_role(name: str, standings: Standings) -> str:
    rules = [each for each in standings.ranked if each in standings.rules]
    return f"“{name}” (the best rule)" if len(rules) > 1 and name == rules[0] else f"“{name}”"


def _compared(results: Results, standings: Standings, kinds: Mapping[str, str], task: TaskView, orders: int) -> str:
    count, named = len(standings.ranked), [standings.winner, *standings.rivals]
    who = [f"“{name}” ({kinds[name]})" for name in named]
    who += [counted(count - len(named), "other")] if count > len(named) else []
    first, last = task.span
    hours = "" if last - first == 24 * 60 else f" between {clock(first)} and {clock(last)}"
    played = f"{counted(orders, 'order')} of {counted(len(results.days), 'day')}{hours}"
    if count == 1:
        return f"{who[0]} ran a simulated fleet on the {played}. The simulation plays {task.episode}."
    return (
        f"This compares {count} policies, or ways to assign orders to vehicles: {listed(who)}. "
        f"Each ran a simulated fleet on the same {played}. The simulation plays {task.episode}. "
        f"The policies are ranked by {results.objective}: {task.objective}."
    )
