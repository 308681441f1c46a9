"""Users' files to one clean table of trips."""

from zoo.trips.download import download_neuradp, download_tlc
from zoo.trips.gps import GpsLog
from zoo.trips.neuradp import read_neuradp_nodes
from zoo.trips.reading import read_gps, read_trips
from zoo.trips.spreading import spread

__all__ = ["GpsLog", "download_neuradp", "download_tlc", "read_gps", "read_neuradp_nodes", "read_trips", "spread"]
