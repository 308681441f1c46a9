"""Fit the bundled Manhattan: python tools/build_manhattan.py NEURADP_FOLDER YELLOW_2015-12-01 OUT_FOLDER"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from zoo.city import BUNDLED, City
from zoo.city.fit import fit_demand_of, fit_travel_and_tariff
from zoo.city.grid import FINEST_RESOLUTION, Grid, cells_at
from zoo.trips import read_neuradp_nodes, read_trips

TRAINING_DAYS = 4


def in_cells(trips: pd.DataFrame, grid: Grid) -> pd.DataFrame:
    for end in ("origin", "destination"):
        cells = cells_at(trips[f"{end}_lat"].to_numpy(), trips[f"{end}_lon"].to_numpy(), grid.resolution)
        trips = trips[np.isin(cells, grid.cells)]
    return trips


def training_requests(neuradp: Path) -> pd.DataFrame:
    requests = read_trips(neuradp)
    dates = requests["request_time"].dt.normalize()
    return requests[dates.isin(dates.unique()[:TRAINING_DAYS])]


def main(neuradp: Path, yellow: Path, out: Path) -> None:
    nodes = read_neuradp_nodes(neuradp)
    grid = Grid(np.unique(cells_at(nodes["lat"].to_numpy(), nodes["lon"].to_numpy(), FINEST_RESOLUTION)))
    travel, tariff, facts = fit_travel_and_tariff(grid, in_cells(read_trips(yellow), grid), fits_round_trips=True)
    demand = fit_demand_of(grid, training_requests(neuradp))
    facts["source"] = (
        "Travel and tariff: NYC TLC yellow trips of 2015-12-01. "
        "Demand: days 1, 2, 3 and 6 of the NeurADP benchmark (Shah, Lowalekar and Varakantham 2020)."
    )
    City(BUNDLED, grid, travel, tariff, demand, facts).save(out)
    print(facts)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
