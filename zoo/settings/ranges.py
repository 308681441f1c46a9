"""The values that a number may take."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache

LARGEST = 1e30  # still a float32
LARGEST_COUNT = 2**31 - 1


@dataclass(frozen=True)
class Range:
    """Attach it to a setting as `Annotated[float, Range(0, 1)]`. With `excludes_low`, `low` itself is refused."""

    low: float = -LARGEST
    high: float = LARGEST
    excludes_low: bool = False

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high and not (self.excludes_low and value == self.low)

    def __str__(self) -> str:
        lower = [f"{'above' if self.excludes_low else 'at least'} {self.low:,}"] * (self.low > -LARGEST)
        return " and ".join([*lower, f"at most {self.high:,}" if self.high < LARGEST else "finite"])


# What the field's usual names mean, in any model or data module. The first pattern that fits holds.
AMOUNTS = {
    "gamma discount trace epsilon twin_lambda": Range(0, 1),
    "tau share step": Range(0, 1, excludes_low=True),
    "beta_floor": Range(-1, 1),
    "*learning_rate temperature huber max_gradient_norm square_km": Range(0, excludes_low=True),
    "eta *_weight *_share *noise gradient_clip_val": Range(0),
    "*_jitter": Range(0, 10),
}
COUNTS = {
    "pair_width zones neighbours": Range(0, 16_384),
    "*width *widths *hidden embedding *latent feed_forward shortlist filter_samples": Range(1, 16_384),
    "heads twins layers replays": Range(1, 1024),
    "squares": Range(0, 1024),
    "batch_size *_batch transitions": Range(1, 2**24),
    "batches_per_epoch orders_per_epoch episodes first_episodes minutes policy_delay": Range(1, LARGEST_COUNT),
    "max_epochs num_nodes accumulate_grad_batches log_every_n_steps": Range(1, LARGEST_COUNT),
    "max_steps devices": Range(-1, LARGEST_COUNT),
}


def usual_range(key: str, value: float) -> Range:
    patterns = _patterns_for(key)
    if patterns is not None:
        return (AMOUNTS | COUNTS)[patterns]
    return Range(0, LARGEST_COUNT) if isinstance(value, int) else Range()


def is_count(key: str) -> bool:
    return _patterns_for(key) in COUNTS


@cache
def _patterns_for(key: str) -> str | None:
    name = key.rpartition(".")[2]
    return next((x for x in AMOUNTS | COUNTS if any(fnmatchcase(name, pattern) for pattern in x.split())), None)
