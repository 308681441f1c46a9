"""Derive manhattan-junctions: python tools/build_junctions.py OSM_PBF NEURADP_FOLDER YELLOW_2015-12-01 OUT_FOLDER

OSM_PBF holds OpenStreetMap's drivable roads of Manhattan. Reading it needs `pip install osmium osmnx`.
"""

import sys
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import h3.api.basic_int as h3
import numpy as np
import osmium
import osmnx
import pandas as pd
from build_manhattan import in_cells, training_requests

from zoo.arrays import Ints
from zoo.city import BUNDLED, JUNCTIONS, City, load_city
from zoo.city.days import locate_ends
from zoo.city.fit import HELD_OUT_SHARE, are_round_trips, fit_demand_of
from zoo.city.fit_travel import fit_travel
from zoo.city.grid import Grid, cells_at
from zoo.city.roads import RoadNetwork, read_roads
from zoo.city.tariff import Tariff, fit_tariff
from zoo.city.travel import Travel
from zoo.trips import read_trips

RESOLUTION = 15  # H3's finest: a cell is a metre wide
# The benchmark's own times are not public, and are quicker than the taxis'. With the fitted times multiplied by this,
# `myopic` serves about the published 85,423 requests on the validation day of `pooling_day_500`.
TIME_FACTOR = 0.75
SOURCE = (
    "Roads: OpenStreetMap of 2019-10-26. Travel times and tariff: NYC TLC yellow trips of 2015-12-01. "
    "Demand: days 1, 2, 3 and 6 of the NeurADP benchmark (Shah, Lowalekar and Varakantham 2020)."
)
LICENCE = (
    "Contains information from OpenStreetMap, (c) OpenStreetMap contributors, https://www.openstreetmap.org/copyright. "
    "This city is made available under the Open Database License (ODbL) 1.0, "
    "https://opendatacommons.org/licenses/odbl/1-0/."
)


def read_osm(pbf: Path) -> RoadNetwork:
    """OSMnx keeps a node for each junction, and times the roads between them by their speed limits."""
    with TemporaryDirectory() as scratch:
        xml, nodes_file, edges_file = (Path(scratch, name) for name in ("roads.osm", "nodes.csv", "edges.csv"))
        with osmium.SimpleWriter(xml) as writer:
            for element in osmium.FileProcessor(pbf):
                writer.add(element)
        graph = osmnx.add_edge_travel_times(osmnx.add_edge_speeds(osmnx.graph_from_xml(xml)))
        graph.remove_edges_from([edge for edge in graph.edges if edge[0] == edge[1]])
        nodes, edges = osmnx.graph_to_gdfs(graph)
        nodes[["y", "x"]].to_csv(nodes_file)
        edges[["length", "travel_time"]].to_csv(edges_file)
        return read_roads(nodes_file, edges_file)


def own_cells(roads: RoadNetwork) -> Ints:
    """[junctions] Two junctions at one spot, such as a bridge and the street below, stay apart in adjacent cells."""
    taken: dict[int, None] = {}
    for cell in cells_at(roads.lat, roads.lon, RESOLUTION).tolist():
        taken[next(x for x in (cell, *sorted(h3.grid_ring(cell, 1))) if x not in taken)] = None
    return np.array(list(taken))


def junction_graph(roads: RoadNetwork) -> tuple[Grid, Travel]:
    cells, node = np.unique(own_cells(roads), return_inverse=True)
    tail, head = roads.minutes.nonzero()
    ends = node[tail].astype(np.int32), node[head].astype(np.int32)
    return Grid(cells), Travel(*ends, roads.minutes[tail, head], roads.km[tail, head].clip(1e-3), np.ones(24), 1.0)


def fit_steady_travel(grid: Grid, travel: Travel, trips: pd.DataFrame) -> tuple[Travel, Tariff, dict[str, Any]]:
    """Times that hold all day and leave nothing for boarding, multiplied by `TIME_FACTOR`; and the facts of the fit."""
    origin, destination = locate_ends(grid, trips)
    hour = trips["request_time"].dt.hour.to_numpy(np.int64)
    recorded_min = (trips["dropoff_time"] - trips["request_time"]).dt.total_seconds().to_numpy() / 60
    price = trips["price"].to_numpy(np.float64)
    usable = (np.minimum(origin, destination) >= 0) & (recorded_min >= 1) & (recorded_min <= 180) & (price > 0)
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(usable))
    held, seen = np.split(shuffled, [int(HELD_OUT_SHARE * len(shuffled))])
    seen = seen[~are_round_trips(trips)[seen]]

    # The hours are fitted too, so that a road that is mostly driven at night does not pass for a quick one.
    travel = fit_travel(travel, origin[seen], destination[seen], hour[seen], recorded_min[seen])
    drive_min = travel.drive_min[origin, destination]
    pace = 1 / float(np.median(drive_min[seen] / recorded_min[seen]))
    over_recorded = pace * (drive_min[held] / recorded_min[held])
    travel = replace(travel, edge_min=TIME_FACTOR * pace * travel.edge_min, hour_factor=np.ones(24), boarding_min=0.0)

    pairs = origin[seen], destination[seen]
    tariff = fit_tariff(travel.km[pairs], travel.drive_min[pairs], price[seen])
    facts = {
        "time_factor": TIME_FACTOR,
        "travel_error": round(float(np.median(np.abs(TIME_FACTOR * over_recorded - 1))), 4),
        "travel_error_unscaled": round(float(np.median(np.abs(over_recorded - 1))), 4),
        "estimated": [],
        "held_out_trips": len(held),
        "tariff": {term: round(rate, 3) for term, rate in asdict(tariff).items()},
    }
    return travel, tariff, facts


def main(pbf: Path, neuradp: Path, yellow: Path, out: Path) -> None:
    grid, by_speed_limits = junction_graph(read_osm(pbf))
    trips = in_cells(read_trips(yellow), load_city(BUNDLED).grid)
    travel, tariff, fit = fit_steady_travel(grid, by_speed_limits, trips)
    facts = {"nodes": len(grid), "resolution": RESOLUTION, **fit, "source": SOURCE, "licence": LICENCE}
    City(JUNCTIONS, grid, travel, tariff, fit_demand_of(grid, training_requests(neuradp)), facts).save(out)
    print(facts)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
