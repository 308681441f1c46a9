"""What a task provides (a scenario and its simulator) and what a policy must do."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NoReturn, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from zoo.arrays import Bools, Floats, Ints
from zoo.city import BUNDLED, City, Day, load_city
from zoo.errors import ZooError
from zoo.sim.journal import Journal
from zoo.sim.tasks import task_named

if TYPE_CHECKING:
    import pandas as pd

Observation = TypeVar("Observation")
Assignment = TypeVar("Assignment")


@dataclass(frozen=True)
class Outcome:
    """A finished episode. Times are minutes since the day's first midnight, NaN where unserved or untracked."""

    metrics: dict[str, float]
    orders: Day  # the episode's orders
    vehicle: Ints  # [orders] -1 where unserved or untracked
    assigned_min: Floats  # [orders]
    pickup_min: Floats  # [orders]
    dropoff_min: Floats  # [orders]
    timings: dict[str, float] = field(default_factory=dict)  # filled in by the rollout loop
    cancelled: Bools | None = None  # [orders] where riders may cancel
    vehicle_ids: NDArray[Any] | None = None  # [vehicles] as text, where the data names them
    journal: Journal | None = None  # where single vehicles are tracked


class Simulator(Protocol):
    orders: Day  # the episode's own

    @property
    def done(self) -> bool: ...

    def player(self, policy: "Policy") -> "Policy":
        """What plays this episode for the policy. Unless it is of another task, or keeps state, that is itself."""
        return policy

    def observe(self) -> Any:
        """The present, as a snapshot that later steps leave unchanged."""

    def step(self, assignment: Any) -> Floats:
        """Carry out an assignment and advance one step. Returns [matches] rewards; an illegal one is a `ZooError`."""

    def finish(self) -> Outcome:
        """Let every assigned trip end, then measure."""


@dataclass(frozen=True)
class Scenario(ABC):
    """The rules and sizes of a task. Fields are plain values; `configs/scenario` holds the named ones."""

    task: ClassVar[str]
    also_accepts: ClassVar[tuple[str, ...]] = ()  # other tasks whose policies its simulator can play
    objective: ClassVar[str]  # the metric that policies compete on
    rules: ClassVar[tuple[str, ...]]  # gains are measured over the first
    follows_data: ClassVar[tuple[str, ...]] = ()  # fields that a model does not bring to other data
    bundled_city: ClassVar[str] = BUNDLED  # where it is played by default, on simulated days and NeurADP's

    name: str
    version: int

    @property
    def references(self) -> tuple[str, ...]:
        """The built-in policies that a model is shown beside."""
        return self.rules

    @property
    def plays_service_days(self) -> bool:
        """Whether its days on users' own trips may begin and end at a quiet hour, and not at midnight."""
        return False

    @abstractmethod
    def resolve(self, city: City) -> Self:
        """Fill the fields left at None: with the benchmark's values on its city, else from the city's demand."""

    def for_days(self, city: City, days: Sequence[Day]) -> Self:
        """As `resolve`, and also fills the fields that depend on the days that are to be played."""
        return self.resolve(city)

    @abstractmethod
    def simulators(self, city: City, day: Day, seed: int) -> Iterator[Simulator]:
        """The evaluation episodes of one day. The same arguments give the same episodes."""

    def check_choice(self, fields: Collection[str]) -> None:  # noqa: B027
        """Refuse values of these fields that a user may not choose, though a stored model or run may hold them."""

    def accepts(self, task: str) -> bool:
        """Whether the policies of that task can play here."""
        return task == self.task or task in self.also_accepts

    def check_policy(self, name: str, policy: "Policy", city: City) -> None:
        """Refuse a policy that cannot act here."""
        self.check_task(name, policy.task)
        if isinstance(policy, Bound) and policy.task != self.task:
            raise ZooError(f"{name} bounds only {policy.task}, and the scenario {self.name} is a {self.task} task.")

    def check_task(self, name: str, task: str) -> None:
        if not self.accepts(task):
            raise ZooError(f"{name} is a {task} policy, and the scenario {self.name} is a {self.task} task.")


class Policy(ABC, Generic[Observation, Assignment]):
    """Decides from the present alone and keeps no state between calls."""

    task: ClassVar[str]
    name: str | None = None  # in results; by default the class's
    model: str | None = None  # the config that trained it
    days_seen: tuple[str, ...] = ()  # the labels of the days that it was trained or chosen on
    caveats: tuple[str, ...] = ()  # what a comparison's summary must say of it, each after its name
    is_learning = False  # it updates itself at each decision, so it must be asked even when no order waits
    unfamiliar_share = 0.0  # of its network's inputs in the last decision, that lay far outside those of its training
    is_plain_rule = False  # loaded by name alone, so a comparison makes it anew for its own city
    takes_default_scenario = False  # a rule that was loaded without one, so a comparison chooses it
    knows_one_city = True  # a street policy whose tables are those of its `city` plays in no other
    has_own_city = True  # if not, its `city` only stands in until it is given one, and a comparison fits one
    # Set on policies that were made for one city or scenario.
    city: City | None = None
    scenario: Scenario | None = None
    plays_in: Scenario | None = None  # if it was loaded for another task's scenario; `scenario` stays its own

    @cached_property
    def decides_alone(self) -> bool:
        """Whether it may leave an order beside an idle vehicle, on the street and in `dispatch`. Users' classes may."""
        return not type(self).__module__.startswith("zoo.")

    @abstractmethod
    def act(self, observation: Observation, rng: np.random.Generator) -> Assignment: ...

    def act_many(self, observations: Sequence[Observation], rngs: Sequence[np.random.Generator]) -> list[Assignment]:
        """The decisions of several episodes, each with its own generator. A network takes them as one batch."""
        return [self.act(observation, rng) for observation, rng in zip(observations, rngs, strict=True)]

    def city_for(self, scenario: Scenario) -> City | None:
        """Its own. But a model of one bundled Manhattan plays the other's scenarios there, so that scores compare."""
        if not self.has_own_city:
            return None
        is_visiting = self.scenario is not None and self.scenario.bundled_city != scenario.bundled_city
        return load_city(scenario.bundled_city) if is_visiting and self.city and self.city.is_bundled else self.city

    def city_and_scenario(self) -> tuple[City, Any]:
        """The city and scenario that it dispatches in: its own, or else its task's."""
        city = self.city or load_city(task_named(self.task).scenario_class.bundled_city)
        return city, self.scenario or _default_scenario(self.task, city)

    def dispatch(
        self,
        vehicles: Any,
        orders: Any,
        now: Any,
        riders: Any = None,
        seed: int = 0,
        window_min: float | None = None,
        *,
        eta: Any = None,
        stops: Any = None,
        exclude: Any = None,
    ) -> "pd.DataFrame":
        """Match the caller's own tables (pandas, polars, Arrow or lists of dicts). Safe to call from several threads.

        Args:
            vehicles: `vehicle_id, lat, lon`, and optionally `capacity, ready_min, target_lat, target_lon`
                and `shift_end`.
            orders: `order_id, request_time, origin_lat, origin_lon, destination_lat, destination_lon`, and optionally
                `price, passengers, trip_min`.
            now: A date and time, in the city's own zone unless it names another.
            riders: Orders already assigned, in drop-off order, with `vehicle_id, assigned_time, pickup_time`.
            seed: For a policy that draws at random.
            window_min: The minutes between calls. Where rides are not shared, a vehicle that comes free within them
                may be matched.
            eta: `vehicle_id, order_id, pickup_min`: the only pairs that may be matched, with their times from now.
            stops: Under general insertion, the vehicles' stops in order, as `attrs["stops"]` gave them.
            exclude: `vehicle_id, order_id`: pairs that may not be matched.

        Returns:
            `vehicle_id, order_id, pickup_min, score`. `attrs["unmatched"]` gives the reason for each order that is left
            waiting, `attrs["skipped"]` the rows that could take no part, and `attrs["score_parts"]` what a value
            policy's scores are made of.
        """
        from zoo.sim.dispatch.call import dispatch  # brings pandas

        return dispatch(self, vehicles, orders, now, riders, seed, window_min, eta, stops, exclude)

    def reposition(
        self,
        vehicles: Any,
        orders: Any,
        now: Any,
        riders: Any = None,
        seed: int = 0,
        window_min: float | None = None,
        *,
        eta: Any = None,
        stops: Any = None,
        exclude: Any = None,
    ) -> "pd.DataFrame":
        """Where idle vehicles should drive, as `vehicle_id, lat, lon`. One that is not listed carries on as it is.

        It takes the arguments of `dispatch`, and moves no vehicle that `dispatch` would match on them. A vehicle that
        is still on its way should have `target_lat` and `target_lon`, so that no other is sent in its place.
        """
        from zoo.sim.dispatch.call import reposition

        return reposition(self, vehicles, orders, now, riders, seed, window_min, eta, stops, exclude)


class Bound(Policy):
    """The most that a task's policies could score. It stands in a comparison like one, but sees the whole episode."""

    @abstractmethod
    def solve(self, simulator: Any) -> Outcome: ...

    def act(self, observation: Any, rng: np.random.Generator) -> NoReturn:
        name = self.name or type(self).__name__
        raise ZooError(f"{name} is a bound, not a dispatcher: it needs the whole day's orders in advance.")


@lru_cache(maxsize=16)
def _default_scenario(task: str, city: City) -> Scenario:
    return task_named(task).default_scenario().resolve(city)
