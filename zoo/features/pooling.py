"""What a pooling network is shown of one decision. Training, evaluation and `dispatch` all pass through `View.show`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from zoo.arrays import Floats, Ints
from zoo.city import City
from zoo.sim.fleet.observation import FleetObservation
from zoo.sim.fleet.pairs import PairTable


class Frame(NamedTuple):
    """One decision's inputs. Features are float32, of about unit size whatever the city and the fleet."""

    fleet_row: Ints  # [vehicles] position in the observation
    vehicles: Floats  # [vehicles, features]
    riders: Floats  # [vehicles, slots, features]
    rider_count: Ints  # [vehicles]
    vehicle_zones: Ints  # [vehicles, 2] where it is, and where its route ends
    orders: Floats  # [orders, features]
    order_zones: Ints  # [orders, 2] origin and destination
    zones: Floats  # [zones, features]
    fleet_size: Floats  # [1] with the vehicles that the frame leaves out
    fleet: Floats  # [others, features] the vehicles that are some one's neighbours
    neighbours: Ints  # [vehicles, 1 + neighbours] rows of `fleet`: the vehicle itself, then the nearest others
    pair_vehicle: Ints  # [pairs] row of `vehicles`
    pair_order: Ints  # [pairs] row of `orders`
    pairs: Floats  # [pairs, features]
    reward: Floats  # [pairs] in the view's `reward_unit`

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.vehicles), len(self.orders)

    def keep_pairs(self, kept: Ints) -> "Frame":
        return self._replace(**{name: getattr(self, name).take(kept, axis=0) for name in PAIR_FIELDS})


PAIR_FIELDS = ("pair_vehicle", "pair_order", "pairs", "reward")


class Widths(NamedTuple):
    """The number of features in each of a frame's tables."""

    vehicle: int
    rider: int
    order: int
    pair: int
    zone: int


class View(ABC):
    """From an observation to a frame."""

    @property
    @abstractmethod
    def widths(self) -> Widths: ...

    @abstractmethod
    def candidates(self, observation: FleetObservation) -> PairTable:
        """The pairs that the network scores."""

    @abstractmethod
    def frame(self, observation: FleetObservation, pairs: PairTable) -> Frame: ...

    def show(self, observations: Sequence[FleetObservation]) -> tuple[list[PairTable], list[Frame]]:
        """Each observation's candidate pairs, and its frame."""
        tables = [self.candidates(observation) for observation in observations]
        return tables, [self.frame(observation, pairs) for observation, pairs in zip(observations, tables, strict=True)]

    def for_exploring(self) -> "View":
        """The view with which training plays its episodes."""
        return self

    def reward_unit(self, city: City, scenario: Any) -> float:
        """The scenario's reward that counts as 1 in a frame."""
        return 1.0

    def discount_min(self, city: City, scenario: Any) -> float:
        """The minutes over which a learner's `discount` applies once."""
        return 1.0
