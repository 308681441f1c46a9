"""The price of a trip that has no recorded one."""

from dataclasses import dataclass

import numpy as np

from zoo.arrays import Floats

MIN_PRICES = 30


@dataclass(frozen=True)
class Tariff:
    """The defaults stand where the trips have no prices."""

    base: float = 2.5
    per_km: float = 1.2
    per_min: float = 0.35

    def price(self, km: Floats, minutes: Floats) -> Floats:
        return self.base + self.per_km * km + self.per_min * minutes


def fit_tariff(km: Floats, minutes: Floats, price: Floats) -> Tariff:
    """Non-negative least squares, repeated without the prices that miss by over a factor of 3."""
    from scipy.optimize import nnls

    terms = np.stack([np.ones(len(km)), km, minutes], axis=1)  # [trips, 3]
    plausible = price <= 30 * np.median(price)
    for _ in range(3):
        rates = nnls(terms[plausible], price[plausible])[0]
        plausible = (price <= 3 * terms @ rates) & (3 * price >= terms @ rates)
    return Tariff(*rates.tolist())
