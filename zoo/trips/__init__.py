"""Users' files to one clean table of trips."""

from zoo.trips.neuradp import read_neuradp_nodes
from zoo.trips.reading import read_trips
from zoo.trips.spreading import spread

__all__ = ["read_neuradp_nodes", "read_trips", "spread"]
