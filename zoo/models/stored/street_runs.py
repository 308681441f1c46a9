"""Today's street methods with release 0.2's networks, so that its runs resume and its models can be fine-tuned."""

from zoo.models.il.street import StreetIL
from zoo.models.nondbrem.street.module import StreetNondBREM
from zoo.models.stored.street import OneCityNondBREMPolicy, OneCityValuePolicy


class OneCityNondBREM(StreetNondBREM):
    policy_class = OneCityNondBREMPolicy


class OneCityIL(StreetIL):
    policy_class = OneCityValuePolicy
