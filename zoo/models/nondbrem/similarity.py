"""The similarity filter: keep the orders that look most like those the VAE generates."""

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.sim.jit import kernel


def kept_sizes(orders: Ints, idle: Ints, beta_floor: float) -> Ints:
    """[states] ceil(beta n), with beta = min(max(n' / n, floor), 1)."""
    # 0.9 * 110 is a hair over 99 in floating point.
    return np.minimum(np.maximum(idle, np.ceil(beta_floor * orders - 1e-9).astype(np.int64)), orders)


@kernel
def best_cosine(vectors: Floats, first_vector: Ints, samples: Floats, first_sample: Ints) -> Floats:
    """[orders] m[k] of Algorithm 2, line 8. Both hold unit vectors as columns, grouped by the offsets `first_*`."""
    best = np.full(vectors.shape[1], -1.0, dtype=np.float32)
    cosine = np.empty_like(best)
    for state in range(len(first_vector) - 1):
        start, stop = first_vector[state], first_vector[state + 1]
        own_best, own = best[start:stop], cosine[start:stop]
        for sample in range(first_sample[state], first_sample[state + 1]):
            own[:] = 0
            for feature in range(len(vectors)):
                weight, column = samples[feature, sample], vectors[feature, start:stop]
                for order in range(len(own)):
                    own[order] += weight * column[order]
            for order in range(len(own)):
                own_best[order] = max(own_best[order], own[order])
    return best
