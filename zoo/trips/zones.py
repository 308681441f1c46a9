"""New York's taxi zones: each one's borough, centre and H3 cells. `tools/derive_zones.py` writes the table."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import h3
import numpy as np
import pandas as pd

from zoo.storage import read_manifest

_LOOKUP_DEGREES = 2e-4  # about 20 m: points this close share one H3 look-up


@dataclass(frozen=True)
class ZoneTable:
    """Arrays by zone id. Row 0 stands for every unknown zone, and its centre is NaN."""

    borough: np.ndarray  # [zones] str
    centre: np.ndarray  # [2, zones] lat, lon
    first_cell: np.ndarray  # [zones + 1] offsets into cells
    cells: list[str]

    @cached_property
    def cell_centre(self) -> np.ndarray:  # [2, cells] lat, lon
        return np.array([h3.cell_to_latlng(cell) for cell in self.cells]).T.copy()


@cache
def _stored() -> dict[str, Any]:
    return read_manifest(Path(__file__).with_name("tlc_zones.json"), "zone table", newest_format=1)


@cache
def zone_table() -> ZoneTable:
    zones: list[dict[str, Any]] = [{"borough": "", "centre": [np.nan, np.nan], "cells": ""}, *_stored()["zones"]]
    cells = [zone["cells"].split() for zone in zones]
    return ZoneTable(
        borough=np.array([zone["borough"] for zone in zones]),
        centre=np.array([zone["centre"] for zone in zones]).T.copy(),
        first_cell=np.cumsum([0, *map(len, cells)]),
        cells=[cell for own in cells for cell in own],
    )


def boroughs() -> list[str]:
    return sorted(_stored()["border_cells"])


def zone_centred_at(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """[points] The zone whose centre is exactly this point, else 0."""
    centre = zone_table().centre
    zone = pd.Index(centre[0, 1:]).get_indexer(lat) + 1
    zone[centre[1, zone] != lon] = 0
    return zone


@cache
def _borough_cells(borough: str) -> frozenset[str]:
    inner = [zone["cells"] for zone in _stored()["zones"] if zone["borough"] == borough]
    return frozenset(" ".join([*inner, _stored()["border_cells"][borough]]).split())


@cache
def borough_bbox(borough: str) -> tuple[float, ...]:
    """West, south, east and north of the borough's cells."""
    lat, lon = np.concatenate([h3.cell_to_boundary(cell) for cell in _borough_cells(borough)]).T
    return float(lon.min()), float(lat.min()), float(lon.max()), float(lat.max())


def in_bbox(lat: np.ndarray, lon: np.ndarray, bbox: tuple[float, ...]) -> np.ndarray:
    west, south, east, north = bbox
    if west > east:  # across the 180th meridian, where some files count on past 180
        return (lat >= south) & (lat <= north) & ((lon - west) % 360 <= east + 360 - west) & (np.abs(lon) < 190)
    return (lat >= south) & (lat <= north) & (lon >= west) & (lon <= east)


def in_borough(lat: np.ndarray, lon: np.ndarray, borough: str) -> np.ndarray:
    """[points] Whether each point's H3 cell belongs to the borough."""
    west, south, east, _ = borough_bbox(borough)
    inside = in_bbox(lat, lon, borough_bbox(borough))
    width = int((east - west) / _LOOKUP_DEGREES) + 1
    rows, columns = (lat[inside] - south) / _LOOKUP_DEGREES, (lon[inside] - west) / _LOOKUP_DEGREES
    square_of_point, squares = pd.factorize(rows.astype(np.int64) * width + columns.astype(np.int64))
    middles = (np.column_stack(np.divmod(squares, width)) + 0.5) * _LOOKUP_DEGREES + (south, west)
    cells, resolution = _borough_cells(borough), _stored()["resolution"]
    belongs = np.array([h3.latlng_to_cell(*middle, resolution) in cells for middle in middles.tolist()], dtype=bool)
    inside[inside] = belongs[square_of_point]
    return inside
