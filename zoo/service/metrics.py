"""What the service tells Prometheus."""

import collections
from collections.abc import Iterable
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from zoo.sim.dispatch.present import OUTSIDE_CITY, TOO_EARLY
from zoo.sim.dispatch.unmatched import REASONS

BUCKETS_S = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


class Metrics:
    """Every label has a few fixed values, so no caller can make them grow."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        own: dict[str, Any] = {"namespace": "dispatch_zoo", "registry": self.registry}
        ProcessCollector(registry=self.registry)
        self.calls = Counter("calls", "Calls, by their HTTP status", ["call", "status"], **own)
        self.seconds = Histogram(
            "call_seconds", "From a call's headers to its answer", ["call"], buckets=BUCKETS_S, **own
        )
        self.matched = Counter("matched_orders", "Orders that got a vehicle", **own)
        self.unmatched = Counter("unmatched_orders", "Orders left waiting, once for each call", ["reason"], **own)
        for reason in (OUTSIDE_CITY, TOO_EARLY, *REASONS):  # a rate needs the 0 before the first
            self.unmatched.labels(reason)
        about = "The share of the model's inputs in its last decision that lay far outside those of its training"
        self.unfamiliar = Gauge("unfamiliar_share", about, **own)

    def count_orders(self, matched: int, reasons: Iterable[str]) -> None:
        self.matched.inc(matched)
        for reason, count in collections.Counter(reasons).items():
            self.unmatched.labels(reason).inc(count)
