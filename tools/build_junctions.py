"""Derive manhattan-junctions: python tools/build_junctions.py ROADS_FOLDER NEURADP_FOLDER YELLOW_2015-12-01 OUT_FOLDER

ROADS_FOLDER holds `nodes.csv` (node, lat, lon) and `edges.csv` (source, target, seconds): the graph in `data/nyc-graph`
of github.com/wallarelvo/nyc-taxi-analysis, with each edge's mean over the hours of a weekday.
"""

import sys
from dataclasses import asdict
from pathlib import Path

import h3.api.basic_int as h3
import numpy as np
from build_manhattan import in_cells, training_requests

from zoo.arrays import Ints
from zoo.city import BUNDLED, JUNCTIONS, City, load_city
from zoo.city.days import locate_ends
from zoo.city.fit import fit_demand_of
from zoo.city.grid import Grid, cells_at
from zoo.city.roads import RoadNetwork, read_roads
from zoo.city.tariff import fit_tariff
from zoo.city.travel import Travel
from zoo.trips import read_trips

RESOLUTION = 15  # H3's finest: a cell is a metre wide


def own_cells(roads: RoadNetwork) -> Ints:
    """[junctions] Two junctions at one spot, such as a bridge and the street below, stay apart in adjacent cells."""
    taken: dict[int, None] = {}
    for cell in cells_at(roads.lat, roads.lon, RESOLUTION).tolist():
        taken[next(x for x in (cell, *sorted(h3.grid_ring(cell, 1))) if x not in taken)] = None
    return np.array(list(taken))


def main(roads_folder: Path, neuradp: Path, yellow: Path, out: Path) -> None:
    roads = read_roads(roads_folder / "nodes.csv", roads_folder / "edges.csv")
    cells, node = np.unique(own_cells(roads), return_inverse=True)
    grid, (tail, head) = Grid(cells), roads.minutes.nonzero()
    edge_min, edge_km = roads.minutes[tail, head], roads.km[tail, head].clip(1e-3)
    travel = Travel(node[tail].astype(np.int32), node[head].astype(np.int32), edge_min, edge_km, np.ones(24), 0.0)

    trips = in_cells(read_trips(yellow), load_city(BUNDLED).grid)
    origin, destination = locate_ends(grid, trips)
    recorded_min = (trips["dropoff_time"] - trips["request_time"]).dt.total_seconds().to_numpy() / 60
    price = trips["price"].to_numpy(np.float64)
    usable = (np.minimum(origin, destination) >= 0) & (recorded_min >= 1) & (recorded_min <= 180) & (price > 0)
    km, minutes = (x[origin[usable], destination[usable]] for x in (travel.km, travel.drive_min))
    tariff = fit_tariff(km, minutes, price[usable])

    facts = {
        "nodes": len(grid),
        "resolution": RESOLUTION,
        "travel_error": round(float(np.median(np.abs(minutes / recorded_min[usable] - 1))), 4),
        "travel_over_recorded": round(float(np.median(minutes / recorded_min[usable])), 4),
        "estimated": [],
        "held_out_trips": int(usable.sum()),
        "tariff": {term: round(rate, 3) for term, rate in asdict(tariff).items()},
        "source": "Junctions and mean weekday travel times: github.com/wallarelvo/nyc-taxi-analysis. "
        "Tariff: NYC TLC yellow trips of 2015-12-01. "
        "Demand: days 1, 2, 3 and 6 of the NeurADP benchmark (Shah, Lowalekar and Varakantham 2020).",
    }
    City(JUNCTIONS, grid, travel, tariff, fit_demand_of(grid, training_requests(neuradp)), facts).save(out)
    print(facts)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
