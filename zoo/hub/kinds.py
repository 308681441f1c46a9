"""The policy classes that a model folder can name. A folder never names code to import."""

from importlib import import_module
from pkgutil import iter_modules, resolve_name
from typing import Any

import zoo.models

# A method in one file needs no line here: its kind is that file's name, as in `zoo/models/bmgq.py`.
KINDS = {
    "nondbrem": "zoo.models.nondbrem.policy:NondBREMPolicy",
    "triple_bert": "zoo.models.triple_bert.network:TripleBertPolicy",
    "triple_bert_paper": "zoo.models.triple_bert.paper.policy:PaperPolicy",
    "nondbrem_vehicle_values": "zoo.models.nondbrem.street.policy:StreetNondBREMPolicy",
    "vehicle_values": "zoo.learners.street.policy:ValuePolicy",
    "il": "zoo.models.il.policy:ILPolicy",
    "polarb": "zoo.models.polarb.policy:PolarBPolicy",
    "nondbrem_street": "zoo.models.stored.street:OneCityNondBREMPolicy",
    "street_values": "zoo.models.stored.street:OneCityValuePolicy",
}
# The pooling models of releases 0.1 and 0.2, whose settings name no `columns`.
EARLIER_POOLING = {
    "triple_bert": "zoo.models.stored.pooling.policies:TripleBertPolicy",
    "deeppool": "zoo.models.stored.pooling.policies:DeepPoolPolicy",
    "bmgq": "zoo.models.stored.pooling.policies:BMGQPolicy",
    "hives": "zoo.models.stored.pooling.policies:HivesPolicy",
    "hybrid_sac": "zoo.models.stored.pooling.policies:HybridSACPolicy",
    "cevd": "zoo.models.stored.pooling.cevd:CEVDPolicy",
}


def policy_class(description: dict[str, Any]) -> Any:
    """The class that plays the model with this `model.json`, or None if this release has no such kind."""
    kind, settings = description["kind"], description["settings"]
    if kind == "triple_bert" and is_published_triple_bert(settings):
        return resolve_name("zoo.models.stored.triple_bert_paper_policy:EarlierPaperPolicy")
    if kind in EARLIER_POOLING and "columns" not in settings:
        return resolve_name(EARLIER_POOLING[kind])
    if kind in KINDS:
        return resolve_name(KINDS[kind])
    if kind not in {module.name for module in iter_modules(zoo.models.__path__)}:
        return None
    members = vars(import_module(f"zoo.models.{kind}")).values()
    return next((x for x in members if isinstance(x, type) and vars(x).get("kind") == kind), None)


def is_published_triple_bert(settings: dict[str, Any]) -> bool:
    """Whether these settings of a policy, from release 0.1 or 0.2, chose the paper's network and not ours."""
    view, actor = settings.get("view", {}), settings.get("actor", {})
    return bool(view.get("published_inputs")) and not (view.get("zones") or actor.get("pair_width"))
