"""The warning that a model is asked about a present unlike any that it was trained on."""

import logging
import time
from typing import Any

USUAL_SHARE = 0.05  # a few odd inputs, as at an outlying place, are no cause
QUIET_S = 600.0

log = logging.getLogger(__name__)
_warned_at: dict[str, float] = {}  # by the policy's name


def warn_if_unfamiliar(policy: Any) -> None:
    """About its last decision, and at most once in `QUIET_S` for each policy."""
    if policy.unfamiliar_share <= USUAL_SHARE or not log.isEnabledFor(logging.WARNING):
        return
    name, now = policy.name or type(policy).__name__, time.monotonic()
    if name not in _warned_at or now - _warned_at[name] >= QUIET_S:
        _warned_at[name] = now
        log.warning(
            "%.0f%% of the inputs of %s lie far outside those that it was trained on, so its choices may be poor. "
            "Check the city, the time and the size of the fleet, or fine-tune it on your own trips.",
            100 * policy.unfamiliar_share,
            name,
        )
