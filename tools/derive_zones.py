"""Derive zoo/trips/tlc_zones.json from the NYC TLC's taxi zone shapefile.

    pip install pyshp pyproj shapely
    python tools/derive_zones.py path/to/taxi_zones.shp

A zone's cells are those whose centre it contains. A borough's border cells are the others that touch it more than any
other borough, such as those on the shore.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

import h3
import pyproj
import shapefile
import shapely
from shapely.geometry import shape

from zoo.storage import atomic

RESOLUTION = 9
TABLE = Path(__file__).resolve().parents[1] / "zoo" / "trips" / "tlc_zones.json"


def read_shapes(path: Path) -> list[tuple[str, shapely.Geometry]]:
    """Borough and outline in degrees, for zones 1 to 263."""
    to_degrees = pyproj.Transformer.from_crs(path.with_suffix(".prj").read_text(), "EPSG:4326", always_xy=True)
    # LocationID repeats 56 and 103 for the zones that the trip records call 57, 104 and 105. OBJECTID does not.
    records = sorted(shapefile.Reader(path).shapeRecords(), key=lambda zone: zone.record["OBJECTID"])
    assert [zone.record["OBJECTID"] for zone in records] == list(range(1, 264))
    return [
        (
            zone.record["borough"],
            shapely.transform(shape(zone.shape), to_degrees.transform, interleaved=False).buffer(0),
        )
        for zone in records
    ]


def derive(shapes: list[tuple[str, shapely.Geometry]]) -> dict:
    zones = []
    area_by_borough: defaultdict[str, Counter] = defaultdict(Counter)
    for borough, outline in shapes:
        centre = outline.centroid if outline.contains(outline.centroid) else outline.representative_point()
        cells = h3.geo_to_cells(outline, RESOLUTION) or [h3.latlng_to_cell(centre.y, centre.x, RESOLUTION)]
        # Nine decimals make a centre recognisable: no recorded point equals it by chance.
        place = [round(centre.y, 9), round(centre.x, 9)]
        zones.append({"borough": borough, "centre": place, "cells": " ".join(sorted(cells))})
        for cell in h3.h3shape_to_cells_experimental(h3.geo_to_h3shape(outline), RESOLUTION, contain="overlap"):
            hexagon = shapely.Polygon([(lon, lat) for lat, lon in h3.cell_to_boundary(cell)])
            area_by_borough[cell][borough] += hexagon.intersection(outline).area
    inner = {cell for zone in zones for cell in zone["cells"].split()}
    border = defaultdict(list)
    for cell in sorted(area_by_borough.keys() - inner):
        border[area_by_borough[cell].most_common(1)[0][0]].append(cell)
    border_cells = {borough: " ".join(cells) for borough, cells in sorted(border.items())}
    return {"format": 1, "resolution": RESOLUTION, "zones": zones, "border_cells": border_cells}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shapefile", type=Path)
    table = derive(read_shapes(parser.parse_args().shapefile))
    with atomic(TABLE) as draft:
        draft.write_text(json.dumps(table).replace('{"borough"', '\n{"borough"') + "\n", encoding="utf-8")
