import pickle
import tomllib
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import zoo
from zoo.city import JUNCTIONS, load_city
from zoo.city.grid import OUTSIDE
from zoo.city.travel import CachedTravel
from zoo.data.dataset import evaluation_dataset
from zoo.earth import straight_km
from zoo.evaluation.report.basemap import Basemap
from zoo.hub.folder import save_model


def test_a_place_goes_to_the_nearest_junction():
    grid, rng = load_city(JUNCTIONS).grid, np.random.default_rng(0)
    assert (grid.locate(*grid.lat_lon.T) == np.arange(len(grid))).all()
    lat, lon = (grid.lat_lon[rng.integers(len(grid), size=200)] + rng.normal(0, 5e-4, (200, 2))).T
    km = straight_km(lat[:, None], lon[:, None], *grid.lat_lon.T)
    assert km[np.arange(200), grid.locate(lat, lon)] == pytest.approx(km.min(axis=1), rel=0.01)
    assert (grid.locate(np.array([40.64, np.nan, np.inf]), np.array([-73.78, -73.98, -73.98])) == OUTSIDE).all()


def test_cached_paths_are_the_graphs_own_and_a_cut_file_is_made_anew(town_city, tmp_path, monkeypatch):
    monkeypatch.setenv("ZOO_CACHE", str(tmp_path))
    plain = load_city(town_city).travel
    assert (CachedTravel(**asdict(plain)).km == plain.km).all()
    (file,) = tmp_path.glob("paths/*-next_hop.npy")
    file.write_bytes(file.read_bytes()[:500])
    cached = CachedTravel(**asdict(plain))
    assert (cached.next_hop == plain.next_hop).all() and cached.drive_min.flags.c_contiguous
    assert b"_matrices" not in (pickled := pickle.dumps(cached))
    assert (pickle.loads(pickled).drive_min == plain.drive_min).all()


def test_a_model_names_the_junction_city_and_carries_no_copy(tmp_path):
    policy = zoo.load("deeppool-manhattan")
    policy.city = load_city(JUNCTIONS)
    save_model(tmp_path / "model", policy, {})
    assert not (tmp_path / "model" / "city").exists()
    assert zoo.load(tmp_path / "model").city is load_city(JUNCTIONS)


def test_own_trips_get_their_own_city_whatever_the_scenarios(town_file):
    assert evaluation_dataset({"path": town_file}, None, JUNCTIONS).city.name == "town"
    assert evaluation_dataset({}, None, JUNCTIONS).city.name == JUNCTIONS


def test_every_junction_reaches_every_other_at_a_cars_pace_all_day():
    city = load_city(JUNCTIONS)
    travel, (lat, lon) = city.travel, city.grid.lat_lon.T
    assert len(travel.drive_min) == len(city.grid) and np.isfinite(travel.drive_min).all()
    assert (travel.hour_factor == 1).all() and travel.boarding_min == 0
    straight = straight_km(lat[travel.tail], lon[travel.tail], lat[travel.head], lon[travel.head])
    assert (travel.edge_km > straight - 0.005).all()
    assert 12 < np.median(60 * travel.edge_km / travel.edge_min) < 25


def test_the_junction_citys_licence_is_declared_and_its_maps_give_the_credit():
    root, city = Path(__file__).parents[2], load_city(JUNCTIONS)
    project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert "ODbL-1.0" in project["license"].split(" AND ") and "NOTICE" in project["license-files"]
    for notice in (city.facts["licence"], (root / "NOTICE").read_text(encoding="utf-8")):
        assert "OpenStreetMap contributors" in notice and "opendatacommons.org/licenses/odbl" in notice
    for shown in (city, load_city("manhattan")):
        axes = Figure().add_subplot()
        Basemap(shown, np.ones(len(shown.grid), int), None, 0.3).draw(axes)
        assert any("OpenStreetMap contributors" in text.get_text() for text in axes.texts)
