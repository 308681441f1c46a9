"""The published Triple-BERT under the settings of releases 0.1 and 0.2, which it shared with our version."""

from dataclasses import dataclass, replace
from typing import Any

from zoo.city import City
from zoo.models.triple_bert.paper.policy import PaperPolicy
from zoo.models.triple_bert.paper.view import PublishedView
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.fleet.pairs import PairTable
from zoo.sim.pooling import PoolingScenario


@dataclass(frozen=True)
class ShortlistView(PublishedView):
    shortlist: int = 10

    def candidates(self, observation: FleetObservation) -> PairTable:
        pairs = observation.pairs
        return pairs.best(pairs.reward - 0.2 * pairs.pickup_min - 0.15 * pairs.busy_min, self.shortlist, self.shortlist)


class EarlierPaperPolicy(PaperPolicy):
    kind = "triple_bert"
    may_decline = False

    def __init__(
        self, city: City, scenario: PoolingScenario, view: dict[str, Any], actor: dict[str, Any], may_decline: bool
    ) -> None:
        defaults = {"qk_squared": False, "qk_normalised": True, "wait_head": True, "dueling": False}
        layers: Any = defaults | {key: x for key, x in actor.items() if key != "pair_width"}
        super().__init__(city, scenario, {"authors_units": view.get("authors_units", False)}, layers)
        self.settings = {"view": view, "actor": actor, "may_decline": may_decline}
        self.may_decline = may_decline
        if (shortlist := view.get("shortlist", 10)) is not None:
            self.view = ShortlistView(self.view.authors_units, shortlist=shortlist)
        self.view = replace(self.view, whole_fleet=view.get("whole_fleet", False))

    def act_as_in(self, stage: int) -> None:
        super().act_as_in(stage)
        if self.network.context is not None:
            self.may_decline = stage == 1
