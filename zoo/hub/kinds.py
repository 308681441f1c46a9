"""The policy classes that a model folder can name. A folder never names code to import."""

from typing import Any

KINDS = {
    "nondbrem": "zoo.models.nondbrem.policy:NondBREMPolicy",
    "triple_bert": "zoo.models.triple_bert.policy:TripleBertPolicy",
    "triple_bert_paper": "zoo.models.triple_bert.paper.policy:PaperPolicy",
    "nondbrem_vehicle_values": "zoo.models.nondbrem.street.policy:StreetNondBREMPolicy",
    "vehicle_values": "zoo.learners.street.policy:ValuePolicy",
    "il": "zoo.models.il.policy:ILPolicy",
    "polarb": "zoo.models.polarb.policy:PolarBPolicy",
    "deeppool": "zoo.models.deeppool.policy:DeepPoolPolicy",
    "bmgq": "zoo.models.bmgq.policy:BMGQPolicy",
    "hives": "zoo.models.hives.policy:HivesPolicy",
    "hybrid_sac": "zoo.models.hybrid_sac.policy:HybridSACPolicy",
    "cevd": "zoo.models.cevd.policy:CEVDPolicy",
    "nondbrem_street": "zoo.models.stored.street:OneCityNondBREMPolicy",
    "street_values": "zoo.models.stored.street:OneCityValuePolicy",
}


def policy_path(description: dict[str, Any]) -> str | None:
    """Of the class that plays the model with this `model.json`."""
    kind, settings = description["kind"], description["settings"]
    if kind == "triple_bert" and is_published_triple_bert(settings):
        return "zoo.models.stored.triple_bert_paper_policy:EarlierPaperPolicy"
    return KINDS.get(kind)


def is_published_triple_bert(settings: dict[str, Any]) -> bool:
    """Whether these settings of a policy, from release 0.1 or 0.2, chose the paper's network and not ours."""
    view, actor = settings.get("view", {}), settings.get("actor", {})
    return bool(view.get("published_inputs")) and not (view.get("zones") or actor.get("pair_width"))
