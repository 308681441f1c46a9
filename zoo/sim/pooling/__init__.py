"""Ride-pooling: vehicles with several seats on a city's travel graph, dispatched once a minute."""

from zoo.sim.fleet.pairs import Assignment, PairTable
from zoo.sim.fleet.records import Orders, Plan, Riders, Vehicles
from zoo.sim.pooling.observation import PoolingObservation
from zoo.sim.pooling.policy import PoolingPolicy
from zoo.sim.pooling.scenario import PoolingScenario
from zoo.sim.pooling.simulator import PoolingSimulator

__all__ = [
    "Assignment",
    "Orders",
    "PairTable",
    "Plan",
    "PoolingObservation",
    "PoolingPolicy",
    "PoolingScenario",
    "PoolingSimulator",
    "Riders",
    "Vehicles",
]
