"""The travel graph between a city's nodes, and its fastest paths."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from zoo.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Travel:
    """A direct trip takes `hour_factor[hour] * (boarding_min + drive_min[origin, destination])` minutes."""

    tail: Ints  # [edges] node that the edge leaves
    head: Ints  # [edges] node that it reaches
    edge_min: Floats  # [edges]
    edge_km: Floats  # [edges]
    hour_factor: Floats  # [24]
    boarding_min: float  # paid once per rider

    @property
    def drive_min(self) -> Floats:  # [from, to] float32, before the hour's factor
        return self._fastest_paths[0]

    @property
    def next_hop(self) -> Ints:  # [from, to] int16; a node's hop to itself is itself
        return self._fastest_paths[1]

    @cached_property
    def km(self) -> Floats:
        """[from, to] float32 length of the fastest path."""
        hop = self.next_hop
        nodes = np.arange(len(hop))
        edge_km = np.zeros(hop.shape, dtype=np.float32)
        edge_km[self.tail, self.head] = self.edge_km
        km = edge_km[nodes[:, None], hop]
        while (hop != nodes).any():  # each pass doubles the stretch of every path that is summed
            km, hop = km + km[hop, nodes], hop[hop, nodes]
        return km

    def minutes(self, origin: Ints, destination: Ints, hour: Ints | int) -> Floats:
        """[trips] direct time, boarding included."""
        drive_min = self.drive_min.take(np.multiply(origin, len(self.drive_min), dtype=np.int64) + destination)
        return self.hour_factor.take(hour) * (self.boarding_min + drive_min)

    @cached_property
    def _fastest_paths(self) -> tuple[Floats, Ints]:
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import dijkstra

        nodes = int(self.tail.max(initial=0)) + 1
        # On the reversed graph a predecessor is a next hop.
        ends = (self.head.astype(np.int32), self.tail.astype(np.int32))
        minutes, hop = dijkstra(csr_array((self.edge_min, ends), shape=(nodes, nodes)), return_predecessors=True)
        np.fill_diagonal(hop, np.arange(nodes))
        return np.ascontiguousarray(minutes.T, dtype=np.float32), np.ascontiguousarray(hop.T, dtype=np.int16)
