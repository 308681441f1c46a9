"""The smallest size at which a noisy, rising share meets a target, in as few plays as will find it."""

import math
from collections.abc import Callable, Mapping

# Sizes that differ by less than this share, or by one vehicle, are not told apart.
RESOLUTION = 0.01
# These multiples of the answer give the curve its shape. The first two also measure its slope.
AROUND = (0.8, 1.25, 0.55)
# Seeds are added until the answer's standard error is about this share of it.
PRECISION, MOST_SEEDS = 0.015, 4
# After this many plays in a row on one side of the target, the gap is halved instead of interpolated.
CREEP = 4

Shares = Mapping[int, float]  # by size
Measure = Callable[[int, int], float]  # the share at a size, over a number of seeds


def search(measure: Measure, target: float, first: int, largest: int, requests: int, seeds: int | None) -> int | None:
    """A size that meets the target while the next smaller one that was played does not; None if none meets it.

    One seed finds the neighbourhood, and `seeds` of them settle the answer. `requests` are those of one seed.
    """
    shares: dict[int, float] = {}
    answer = _settle(measure, shares, target, min(first, largest), largest, seeds=1)
    if answer is not None:
        for size in (min(max(1, round(factor * answer)), largest) for factor in AROUND):
            if all(abs(size / played - 1) > 0.1 for played in shares):
                shares[size] = measure(size, 1)
        seeds = seeds or seeds_needed(shares, answer, target, requests)
        answer = _settle(measure, shares, target, answer, largest, seeds)
    return answer


def standard_error(shares: Shares, answer: int, target: float, requests: int) -> float:
    """Of the answer, as a share of it: the counting noise in the misses, over how fast they fall with the size."""
    below, above = (min(shares, key=lambda size: abs(size - factor * answer)) for factor in AROUND[:2])
    if below == above:
        return 0.0
    misses_below, misses_above = (1 + requests * (1 - shares[size]) for size in (below, above))
    fall = math.log(misses_below / misses_above) / math.log(above / below)
    return 1 / max(fall * math.sqrt(1 + requests * (1 - target)), 1)


def seeds_needed(shares: Shares, answer: int, target: float, requests: int) -> int:
    wanted = max(PRECISION, 0.3 / answer)  # no number of seeds finds a fraction of a vehicle
    return min(max(1, math.ceil((standard_error(shares, answer, target, requests) / wanted) ** 2)), MOST_SEEDS)


def _settle(
    measure: Measure, shares: dict[int, float], target: float, size: int, largest: int, seeds: int
) -> int | None:
    """Plays `size`, and others until the two on either side of the target are neighbours with all their seeds."""
    settled: set[int] = set()
    outcomes: list[bool] = []  # whether each size that was played inside a gap met the target
    while True:
        shares[size] = measure(size, seeds)
        settled.add(size)
        enough = min((size for size, share in shares.items() if share >= target), default=None)
        if enough is None:
            if max(shares) >= largest or _is_hopeless(shares, target, largest):
                return None
            size = min(2 * max(shares), largest)
            continue
        short = max((size for size in shares if size < enough), default=0)
        if min(shares) < size < max(shares):
            outcomes.append(shares[size] >= target)
        unsettled, is_open = {short, enough} - settled - {0}, enough - short > max(1, RESOLUTION * enough)
        # The plays close in on one end of the gap and never pass it, so that end's share may be a fluke.
        is_creeping = len(outcomes) >= CREEP and len(set(outcomes[-CREEP:])) == 1
        if unsettled and (is_creeping or not is_open):
            size = max(unsettled)
        elif is_open:
            size = (short + enough) // 2 if is_creeping or not short else _between(short, enough, shares, target)
        else:
            return enough


def _between(short: int, enough: int, shares: Shares, target: float) -> int:
    """Where the target lies if log odds are linear in log size, kept off both ends so that the gap closes."""
    low, high, aim = (_log_odds(share) for share in (shares[short], shares[enough], target))
    part = min(max((aim - low) / (high - low), 0.1), 0.9) if high > low else 0.5
    step = max(1, int(RESOLUTION * short))
    return min(max(round(short * (enough / short) ** part), short + step), enough - step)


def _is_hopeless(shares: Shares, target: float, largest: int) -> bool:
    """Doubling gains less and less, and would fall short at `largest` even if it went on gaining as much."""
    sizes = sorted(shares)[-3:]
    if len(sizes) < 3 or sizes[2] < 4 * sizes[0]:
        return False
    first, second, third = (shares[size] for size in sizes)
    gain = max(third - second, 0)
    return gain <= abs(second - first) and third + gain * math.log2(largest / sizes[2]) < target


def _log_odds(share: float) -> float:
    return math.log((share + 1e-5) / (1 - share + 1e-5))
