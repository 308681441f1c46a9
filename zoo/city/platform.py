"""How a real service ran, as its own log shows."""

from dataclasses import dataclass

LEAST_PICKUP_MIN = 0.5  # of the drive, within a node too
LIMITS = ("max_wait_min", "max_pickup_min")


@dataclass(frozen=True)
class Platform:
    """All but the last are fields of the street, whose scenario file explains them. None: the log does not show it."""

    pickup_pace: float | None = None
    pickup_stretch: float | None = None
    fixed_pickup_min: float | None = None
    kerb_min: float | None = None
    pickup_noise: float | None = None
    max_pickup_min: float | None = None
    max_wait_min: float | None = None
    patience_min: float | None = None
    patience_shape: float | None = None
    unanswered: float | None = None
    cancel_base: float | None = None
    cancel_per_km: float | None = None
    cancel_flat_km: float | None = None
    served: float | None = None  # the share of the requests that ended in a ride, if the log has others too

    def figures(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value is not None}


# Where no log shows them. The cancellation curve is DiDi's in the KDD Cup 2020.
USUAL: dict[str, float] = {
    "pickup_pace": 1.0,
    "pickup_stretch": 1.0,
    "kerb_min": 0.0,
    "pickup_noise": 0.0,
    "max_pickup_min": 8,
    "max_wait_min": 5,
    "patience_shape": 1.0,
    "unanswered": 0.0,
    "cancel_base": 0.029,
    "cancel_per_km": 0.75,
    "cancel_flat_km": 2.0,
}
