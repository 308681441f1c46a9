"""The one loop that plays an episode, for evaluation, logging and collection alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

from zoo.arrays import Floats
from zoo.sim.protocol import Outcome, Policy, Simulator

Recorder = Callable[[Any, Any, Floats], None]  # observation, assignment, rewards


class Gatherer(ABC):
    """A recorder in two halves, so that the episode can be played in another process."""

    @abstractmethod
    def note(self, observation: Any, assignment: Any, rewards: Floats) -> Any:
        """What it needs of a step, or None. Changes nothing."""

    @abstractmethod
    def keep(self, note: Any) -> None:
        """Is given the notes in the order of play."""

    @property
    @abstractmethod
    def is_full(self) -> bool:
        """Whether `keep` would ignore any further note."""

    def __call__(self, observation: Any, assignment: Any, rewards: Floats) -> None:
        if not self.is_full and (note := self.note(observation, assignment, rewards)) is not None:
            self.keep(note)


def rollout(simulator: Simulator, policy: Policy, rng: np.random.Generator, record: Recorder | None = None) -> Outcome:
    step_s, decision_s = [], []
    while not simulator.done:
        started = perf_counter()
        observation = simulator.observe()
        observed = perf_counter()
        assignment = policy.act(observation, rng)
        decided = perf_counter()
        rewards = simulator.step(assignment)
        step_s.append(observed - started + perf_counter() - decided)
        decision_s.append(decided - observed)
        if record is not None:
            record(observation, assignment, rewards)
    timings = {"step_ms": 1000 * median(step_s), "decision_ms": 1000 * median(decision_s)}
    return replace(simulator.finish(), timings=timings)
