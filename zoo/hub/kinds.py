"""The policy classes that a model folder can name. A folder never names code to import."""

KINDS = {
    "nondbrem": "zoo.models.nondbrem.policy:NondBREMPolicy",
    "triple_bert": "zoo.models.triple_bert.policy:TripleBertPolicy",
}
