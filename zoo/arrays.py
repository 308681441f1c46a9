"""Array types, and arithmetic on flat arrays that hold many groups. Shapes stand in comments."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def offsets_of(sizes: Ints) -> Ints:
    """[groups + 1] where each group starts when groups of these sizes lie end to end."""
    offsets = np.zeros(len(sizes) + 1, dtype=np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """`start, start + 1, ...` for each group, end to end."""
    offsets = offsets_of(sizes)
    return np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])


def mean_or_nan(values: Floats | Bools) -> float:
    return float(values.mean()) if len(values) else np.nan


def p95_or_nan(values: Floats) -> float:
    return float(np.percentile(values, 95)) if len(values) else np.nan
