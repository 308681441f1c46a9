"""Every real sample, against a plain reader that shares no code with ours."""

import csv
import gzip
import hashlib
import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from zoo.trips import read_gps, read_trips
from zoo.trips.download import NEURADP_SHA256
from zoo.trips.zones import zone_table

ZONES = "pulocationid dolocationid"
POINTS = "pickup_latitude pickup_longitude dropoff_latitude dropoff_longitude"
CENTROIDS = "pickup_centroid_latitude pickup_centroid_longitude dropoff_centroid_latitude dropoff_centroid_longitude"
YELLOW, GREEN = "tpep_pickup_datetime tpep_dropoff_datetime", "lpep_pickup_datetime lpep_dropoff_datetime"
PLAIN = "pickup_datetime dropoff_datetime"
FILES = {  # times, places, fare
    "chicago/api.csv": ("trip_start_timestamp", CENTROIDS, "fare"),
    "chicago/export.csv": ("trip_start_timestamp", CENTROIDS, "fare"),
    "tlc/fhvhv_2025-01-01_first_hour.parquet": (PLAIN, ZONES, "base_passenger_fare"),
    "tlc/green_tripdata_2023-01.parquet": (GREEN, ZONES, "fare_amount"),
    "tlc/green_tripdata_2023-02.parquet": (GREEN, ZONES, "fare_amount"),
    "tlc/yellow_2015-12-01.parquet": (YELLOW, POINTS, "fare_amount"),
    "tlc/layouts/fhv_tripdatasample_2020-04.csv": (PLAIN, ZONES, None),
    "tlc/layouts/fhvhv_tripdatasample_2020-04.csv": (PLAIN, ZONES, "base_passenger_fare"),
    "tlc/layouts/green_tripdata_2014-01.csv": (GREEN, POINTS, "fare_amount"),
    "tlc/layouts/green_tripdata_2015-01.csv": (GREEN, POINTS, "fare_amount"),
    "tlc/layouts/green_tripdata_2017-01.csv": (GREEN, ZONES, "fare_amount"),
    "tlc/layouts/yellow_tripdata_2009-01.csv": (
        "trip_pickup_datetime trip_dropoff_datetime",
        "start_lat start_lon end_lat end_lon",
        "fare_amt",
    ),
    "tlc/layouts/yellow_tripdata_2010-01.csv": (PLAIN, POINTS, "fare_amount"),
    "tlc/layouts/yellow_tripdata_2014-01.csv": (PLAIN, POINTS, "fare_amount"),
    "tlc/layouts/yellow_tripdata_2015-01.csv": (YELLOW, POINTS, "fare_amount"),
    "tlc/layouts/yellow_tripdata_2017-01.csv": (YELLOW, ZONES, "fare_amount"),
}
COORDINATES = ["origin_lat", "origin_lon", "destination_lat", "destination_lon"]


def plain_table(path):
    if path.suffix == ".parquet":
        table = pd.read_parquet(path)
    else:
        header, *rows = filter(None, csv.reader(path.read_text().splitlines()))
        table = pd.DataFrame([row[: len(header)] for row in rows], columns=header)
    return table.rename(columns=lambda name: name.strip().lower().replace(" ", "_"))


@pytest.mark.parametrize("name", FILES)
def test_every_row_agrees_with_a_plain_reader(real_data, name):
    time_names, place_names, fare = FILES[name]
    raw = plain_table(real_data / name)
    spelling = "%m/%d/%Y %I:%M:%S %p" if "export" in name else "ISO8601"
    times = [pd.to_datetime(raw[column], format=spelling) for column in time_names.split()]
    request = times[0]
    if "request_datetime" in raw:
        request = np.minimum(request, pd.to_datetime(raw.request_datetime))
    places = raw[place_names.split()].replace("", np.nan).astype(float)
    good = times[-1] >= times[0]
    if place_names == ZONES:
        good &= places.isin(range(1, 264)).all(axis=1)
        places = pd.DataFrame(
            np.hstack([zone_table().centre.T[places[end].where(good, 0).astype(int)] for end in places])
        )
    else:
        good &= ((places - places.median()).abs() < [0.9, 1.19, 0.9, 1.19]).all(axis=1)  # 100 km
    if "tripdata" in name:
        good &= request.dt.strftime("%Y-%m") == Path(name).stem[-7:]
    rows = request[good].sort_values(kind="stable").index

    trips = read_trips(real_data / name)
    assert (len(trips), sum(trips.attrs["dropped"].values())) == (good.sum(), (~good).sum())
    np.testing.assert_array_equal(trips.request_time, request[rows])
    np.testing.assert_allclose(trips[COORDINATES], places.loc[rows], rtol=1e-14)
    if len(times) == 2:
        np.testing.assert_array_equal(trips.dropoff_time, times[1][rows])
    if fare:
        prices = pd.to_numeric(raw[fare].astype(str).str.lstrip("$"))
        np.testing.assert_allclose(trips.price, prices.where(prices > 0)[rows])


@pytest.mark.parametrize("day", [1, 2, 3, 6, 7, 8])
def test_neuradp_days(real_data, day):
    path = real_data / "neuradp" / f"test_flow_5000_{day}.txt.gz"
    content = gzip.decompress(path.read_bytes())
    assert hashlib.sha256(content).hexdigest() == NEURADP_SHA256[f"files_60sec/{path.stem}"]
    with path.with_name("zone_latlong.csv").open() as file:
        nodes = {node: (float(lat), float(lon)) for node, lon, lat in csv.reader(file)}
    expected = []
    for line in content.decode().split()[1:]:
        if line.startswith("Flows:"):
            minute = int(line.split("-")[1])
        else:
            origin, destination, count = line.split(",")
            expected += [(minute, *nodes[origin], *nodes[destination])] * int(float(count))
    trips = read_trips(path)
    minutes = (trips.request_time - pd.Timestamp(2016, 1, day)).dt.total_seconds() / 60
    np.testing.assert_allclose(np.column_stack([minutes, trips[COORDINATES]]), expected, rtol=1e-14)


def test_san_francisco(real_data):
    path = real_data / "san-francisco" / "gps.parquet"
    log = read_gps(path)
    raw = pd.read_parquet(path)
    raw = raw.assign(time=raw.time.dt.tz_localize(None)).sort_values(["vehicle_id", "time"])
    boardings = (raw.occupied & ~raw.groupby("vehicle_id").occupied.shift(fill_value=False)).sum()
    left_out = sum(count for reason, count in log.trips.attrs["dropped"].items() if "fixes" not in reason)
    assert len(log.trips) + left_out == pytest.approx(boardings, rel=0.005)  # wild fixes take a few with them
    assert len(log.trips) > 0.93 * boardings

    fixes = raw[raw.vehicle_id == 0].itertuples()
    runs = [next(run) for _, run in itertools.groupby(fixes, lambda fix: fix.occupied)]
    plain = {(a.time, a.lat, a.lon, b.lat, b.lon, b.time) for a, b in itertools.pairwise(runs) if a.occupied}
    ours = log.trips.loc[log.trips.vehicle_id == 0, ["pickup_time", *COORDINATES, "dropoff_time"]]
    agree = [trip in plain for trip in ours.itertuples(index=False, name=None)]
    assert all(agree[:10]) and np.mean(agree) > 0.97

    shifts = pd.merge_asof(
        log.trips, log.shifts.sort_values("start"), left_on="pickup_time", right_on="start", by="vehicle_id"
    )
    assert (shifts.dropoff_time <= shifts.end).all()


def test_zone_boroughs_agree_with_the_tlc_lookup(real_data):
    lookup = pd.read_csv(real_data / "zones" / "taxi_zone_lookup.csv").set_index("LocationID").Borough
    assert zone_table().borough[1:].tolist() == lookup.loc[1:263].tolist()
