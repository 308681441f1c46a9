"""The inputs of release 0.2's street networks, which name the places and hours of one city."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.city import DAY_MIN, City
from zoo.city.demand import SLOT_MIN, SLOTS
from zoo.sim.street.census import COUNTS
from zoo.sim.street.zones import zones_of

REACH_MIN = (2.0, 6.0)  # over which the counts round a zone fade
DEMAND_REACH_MIN = (1.0, 3.0, 9.0)  # and the usual demand round a node
HARMONICS = 5
LIVE = COUNTS * (len(REACH_MIN) + 1)
FEATURES = LIVE + 2 + len(DEMAND_REACH_MIN) + 2 * HARMONICS + 3


@dataclass(frozen=True, eq=False)
class StreetFeatures:
    zone_of: Ints  # [nodes]
    nearness: Floats  # [reaches, zones, zones] how much each zone's counts weigh for another
    share: Floats  # [slots, reaches, zones] of the city's usual orders, weighed likewise
    usual: Floats  # [slots, nodes, features] position, usual demand and clock

    def live(self, minute: Floats, fleet: Ints, counts: Ints) -> Floats:
        """[moments, zones, LIVE] from a census of each moment: the counts near each zone, and the whole city's.

        Counts are set against the vehicles that the zone would have if the fleet were spread like the demand.
        """
        counts, fleet = counts.astype(np.float32), fleet.astype(np.float32).clip(1)[:, None, None]
        fair = fleet * self.share[(minute // SLOT_MIN).astype(np.int64) % SLOTS]  # [moments, reaches, zones]
        near = self.nearness @ counts[:, None] / (0.05 * fair + 0.5)[..., None]
        whole = np.broadcast_to(counts.sum(axis=1, keepdims=True) / (0.05 * fleet + 0.5), counts.shape)
        return np.arcsinh(np.concatenate([*near.swapaxes(0, 1), whole], axis=2))

    def inputs(self, live: Floats, minute: Floats | float, node: Ints, ahead_min: Floats) -> Floats:
        """[rows, FEATURES] of a vehicle free at `node` in `ahead_min`. `live` is [rows, LIVE], of that zone."""
        slot = ((minute + ahead_min) // SLOT_MIN).astype(np.int64) % SLOTS
        usual = self.usual.reshape(-1, self.usual.shape[2]).take(slot * len(self.zone_of) + node, axis=0)
        horizon = np.exp(ahead_min[:, None] / np.array([-3, -10, -30]), dtype=np.float32)
        return np.concatenate([live, usual, horizon], axis=1)


@lru_cache(maxsize=4)
def street_features(city: City) -> StreetFeatures:
    zones, rate, nodes = zones_of(city), city.demand.origin_rate + np.float32(1e-9), len(city.grid)
    nearness = np.stack([np.exp(-zones.drive_min / reach) for reach in REACH_MIN])
    by_zone = np.stack([np.bincount(zones.of_node, own / own.sum(), len(zones)) for own in rate]).astype(np.float32)
    share = (nearness @ by_zone.T).transpose(2, 0, 1)
    demand = [rate @ np.exp(-city.travel.drive_min.T / reach) for reach in DEMAND_REACH_MIN]  # [slots, nodes] each
    angles = 2 * np.pi * (np.arange(SLOTS)[:, None] + 0.5) * SLOT_MIN / DAY_MIN * np.arange(1, HARMONICS + 1)
    parts = [
        np.broadcast_to(city.grid.unit_xy, (SLOTS, nodes, 2)),
        np.stack([np.log(near / near.mean() + 0.01) for near in demand], axis=2),
        np.broadcast_to(np.hstack([np.sin(angles), np.cos(angles)])[:, None], (SLOTS, nodes, 2 * HARMONICS)),
    ]
    return StreetFeatures(zones.of_node, nearness, np.ascontiguousarray(share), np.concatenate(parts, 2, dtype="f4"))
