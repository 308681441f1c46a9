"""The policy classes that a model folder can name. A folder never names code to import."""

KINDS = {
    "nondbrem": "zoo.models.nondbrem.policy:NondBREMPolicy",
    "triple_bert": "zoo.models.triple_bert.policy:TripleBertPolicy",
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
