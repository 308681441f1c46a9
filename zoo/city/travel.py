"""The travel graph between a city's nodes, and its fastest paths."""

import hashlib
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from zoo.arrays import Floats, Ints
from zoo.storage import atomic, cache_folder


@dataclass(frozen=True, eq=False)
class Travel:
    """A direct trip takes `hour_factor[hour] * (boarding_min + drive_min[origin, destination])` minutes.

    A drive reads many entries toward one goal, so `inbound_min`, `next_hop` and `km` lie in memory column by column.
    """

    tail: Ints  # [edges] node that the edge leaves
    head: Ints  # [edges] node that it reaches
    edge_min: Floats  # [edges]
    edge_km: Floats  # [edges]
    hour_factor: Floats  # [24]
    boarding_min: float  # paid once per rider

    @property
    def drive_min(self) -> Floats:  # [from, to] float32, before the hour's factor
        return self._fastest_paths[0]

    @cached_property
    def inbound_min(self) -> Floats:  # [from, to] the same
        return np.asfortranarray(self.drive_min)

    @property
    def next_hop(self) -> Ints:  # [from, to] int16; a node's hop to itself is itself
        return self._fastest_paths[1]

    @cached_property
    def km(self) -> Floats:
        """[from, to] float32 length of the fastest path."""
        edge_km = np.zeros(self.next_hop.shape, dtype=np.float32)
        edge_km[self.tail, self.head] = self.edge_km
        km_to = np.take_along_axis(edge_km, self.next_hop, axis=1).T.copy()  # [to, from]
        for goal, (km, hop) in enumerate(zip(km_to, self.next_hop.T, strict=True)):
            hop = hop.astype(np.intp)
            while (hop != goal).any():  # each pass doubles the stretch of every path that is summed
                km += km.take(hop)
                hop = hop.take(hop)
        return km_to.T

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
        return np.ascontiguousarray(minutes.T, dtype=np.float32), np.asfortranarray(hop.T, dtype=np.int16)


class CachedTravel(Travel):
    """A large graph that never changes. Its paths are worked out once, and every process maps the same files."""

    @property
    def km(self) -> Floats:
        return self._matrices[2]

    @property
    def inbound_min(self) -> Floats:
        return self._matrices[3]

    @property
    def _fastest_paths(self) -> tuple[Floats, Ints]:
        return self._matrices[0], self._matrices[1]

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _matrices(self) -> list[Any]:
        edges = hashlib.sha256(np.concatenate([self.tail, self.head, self.edge_min, self.edge_km]).data).hexdigest()
        names = "drive_min", "next_hop", "km", "inbound_min"
        files = {name: cache_folder("paths") / f"{edges[:20]}-{name}.npy" for name in names}

        def mapped() -> list[Any]:  # copy-on-write, as numba would compile each kernel again for read-only arrays
            return [np.asarray(np.load(file, mmap_mode="c")) for file in files.values()]

        try:
            return mapped()
        except (FileNotFoundError, EOFError, ValueError):  # missing or cut short
            plain = Travel(**self.__getstate__())
            for name, file in files.items():
                with atomic(file) as draft:
                    np.save(draft, getattr(plain, name))
            return mapped()
