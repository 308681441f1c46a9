"""Layouts, many files, the rows left out, and the filters."""

import gzip

import h3
import numpy as np
import pandas as pd
import pytest

from zoo.errors import ZooError
from zoo.trips import read_neuradp_nodes, read_trips, spread
from zoo.trips.cleaning import time_order
from zoo.trips.zones import zone_table

FILTERED = "outside the chosen dates or area"
MIDTOWN, HARLEM, JFK, ASTORIA = 161, 41, 132, 7
JANUARY = list(pd.date_range("2024-01-01", "2024-01-31 23:00", freq="4h").astype(str))
CHICAGO = (
    "Trip ID,Taxi ID,Trip Start Timestamp,Trip End Timestamp,Trip Seconds,Fare,Pickup Centroid Latitude,"
    "Pickup Centroid Longitude,Dropoff Centroid Latitude,Dropoff Centroid Longitude"
)


def zone_trips(origins, destinations, time="2024-01-15 08:00", **columns):
    zones = {"PULocationID": origins, "DOLocationID": destinations}
    return pd.DataFrame({"tpep_pickup_datetime": pd.Timestamp(time), **zones, **columns})


def test_own_layout_comes_back_sorted_and_typed(trips_at):
    frame = trips_at(["2024-01-02 09:00", "2024-01-02 08:00"], order_id=["b", "007"], vehicle_id=[None, 4], tip=1)
    frame["dropoff_time"] = None
    before = frame.copy()
    trips = read_trips(frame)
    assert list(trips) == [*frame.columns[:6], "vehicle_id"]
    assert trips.order_id.tolist() == ["007", "b"]
    assert trips.vehicle_id.tolist() == [4, pd.NA]
    assert (trips.request_time.dtype, trips.origin_lat.dtype) == ("datetime64[us]", "float64")
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(read_trips(trips), trips)


def test_other_names_through_columns(trips_at):
    names = {"request_time": "When", "origin_lat": "y0", "origin_lon": "x0", "destination_lat": "y1"}
    names |= {"destination_lon": "x1"}
    frame = trips_at(["2024-01-02 09:00"], trip_id=1, fare=5)  # two of Chicago's names do not make it Chicago
    trips = read_trips(frame.rename(columns=names), columns=names)
    assert trips.to_numpy().tolist() == frame.iloc[:, :5].to_numpy().tolist()
    assert "rounded_minutes" not in trips.attrs
    with pytest.raises(ZooError, match="no column for totl"):
        read_trips(frame, columns={"price": "totl"})


def test_high_volume_takes_the_earlier_of_request_and_pickup(write):
    header = "request_datetime,pickup_datetime,PULocationID,DOLocationID,base_passenger_fare"
    trips = read_trips(
        write(
            header,
            "2024-01-15 08:00:00,2024-01-15 08:04:00,132,161,60",
            "2024-01-15 09:09:00,2024-01-15 09:00:00,7,7,8",
        )
    )
    assert trips.request_time.dt.strftime("%H:%M").tolist() == ["08:00", "09:00"]
    assert trips.price.tolist() == [60, 8]
    assert h3.great_circle_distance((trips.origin_lat[0], trips.origin_lon[0]), (40.645, -73.785)) < 1  # JFK


def test_chicago_is_month_first_and_spread_over_its_quarter_hours(write):
    row = 't{0},cab{0},04/03/2024 03:45:00 PM,04/03/2024 04:00:00 PM,"1,020",$9.75,41.89,-87.62,41.88,-87.64'
    trips = read_trips(write(CHICAGO, *map(row.format, range(300))))
    assert (trips.request_time == "2024-04-03 15:45").all() and (trips.price == 9.75).all()
    moved = spread(read_trips(trips), seed=0)
    minutes = (moved.request_time - pd.Timestamp("2024-04-03 15:45")).dt.total_seconds() // 60
    assert set(minutes) == set(range(-8, 8)) and moved.request_time.is_monotonic_increasing
    assert (moved.dropoff_time - moved.pickup_time == pd.Timedelta(seconds=1020)).all()
    assert moved.attrs["estimated"] == trips.attrs["estimated"] and spread(moved, seed=1) is moved


def test_spreading_keeps_a_vehicles_trips_apart_where_the_rounding_allows(trips_at):
    random = np.random.default_rng(0)
    duration, wait = random.integers(60, 1500, (2, 40, 30)) // [[[1]], [[5]]]
    true_start = np.cumsum(duration + wait, axis=1) - duration  # 40 cabs, each with 30 trips in turn
    pickup = pd.Timestamp("2024-04-03 06:00") + pd.to_timedelta((true_start.ravel() + 450) // 900 * 900, "s")
    trips = trips_at(pickup, pickup_time=pickup, dropoff_time=pickup + pd.to_timedelta(duration.ravel(), "s"))
    trips = trips.assign(vehicle_id=np.repeat(range(40), 30), order_id=range(1200))
    trips.loc[0, "dropoff_time"] += pd.Timedelta(hours=9)  # a meter left running spoils no other trip
    trips.attrs = {"rounded_minutes": 15}
    moved = spread(trips, seed=0).set_index("order_id")
    shift = (moved.pickup_time - trips.pickup_time).dt.total_seconds()
    assert shift.min() >= -450 and shift.max() < 450 and abs(shift.mean()) < 60 and shift.std() > 200
    assert ((moved.dropoff_time - trips.dropoff_time).dt.total_seconds() == shift).all()
    moved = moved.drop(0)
    assert not (moved.pickup_time < moved.groupby("vehicle_id").dropoff_time.shift()).any()


def test_zone_trips_are_spread_evenly_over_their_cells(trips_at):
    exact = trips_at(["2024-01-15 09:00"])
    trips = read_trips([zone_trips([HARLEM] * 3000, MIDTOWN), exact])
    before = trips.copy()
    moved = spread(trips, seed=0)
    cells = pd.Series(list(zip(moved.origin_lat, moved.origin_lon, strict=True))[:-1]).value_counts()
    assert len(cells) == np.diff(zone_table().first_cell)[HARLEM] > 3
    assert cells.min() > 0.7 * cells.max()
    assert max(h3.great_circle_distance(cell, (40.804, -73.951)) for cell in cells.index) < 1.2
    assert moved.origin_lat.iloc[-1] == 40.75 and moved.attrs == trips.attrs
    assert moved.equals(spread(trips, seed=0)) and not moved.equals(spread(trips, seed=1))
    assert trips.equals(before) and spread(exact, seed=0) is exact


def test_zones_that_share_a_shapefile_id_are_all_known():
    trips = read_trips(zone_trips([56, 57, 103, 104, 105, 263, 264, 265, None, 0, 99999], MIDTOWN))
    assert trips.origin_lat.nunique() == len(trips) == 6
    assert trips.attrs["dropped"] == {"unknown zone": 5}


def test_neuradp_days_are_dated_by_their_number(write, tmp_path):
    write("0,-73.99,40.75", "1,-73.96,40.78", name="zone_latlong.csv")
    write(
        "1440", "Flows:0-0", "0,1,2.0", "Flows:1-1", "Flows:61-61", "1,0,1.0", "1,9,1.0", name="test_flow_5000_10.txt"
    )
    (tmp_path / "test_flow_5000_2.txt.gz").write_bytes(gzip.compress(b"1440\nFlows:5-5\n1,1,1.0\n"))
    trips = read_trips(tmp_path)
    assert trips.request_time.dt.strftime("%F %R").tolist() == [
        *("2016-01-02 00:05", "2016-01-10 00:00", "2016-01-10 00:00", "2016-01-10 01:01")
    ]
    assert trips.origin_lat.tolist() == [40.78, 40.75, 40.75, 40.78]
    assert trips.attrs["dropped"] == {"missing coordinates": 1} and "undated" in trips.attrs["estimated"][0]
    assert len(read_trips(tmp_path / "*", start="2016-01-10")) == 3
    assert read_neuradp_nodes(tmp_path).to_dict("list") == {"lat": [40.75, 40.78], "lon": [-73.99, -73.96]}
    (tmp_path / "zone_latlong.csv").unlink()
    with pytest.raises(ZooError, match=r"zone_latlong\.csv"):
        read_trips(tmp_path)


def test_many_files_with_differing_types_and_layouts(trips_at, tmp_path):
    zone_trips([7], 7, "2024-01-01 08:00", passenger_count=2.0, fare_amount=5).to_parquet(tmp_path / "a.parquet")
    zone_trips(["7"], 7.0, "2024-01-02 08:00", passenger_count=None, fare_amount="6").to_parquet(tmp_path / "b.parquet")
    trips_at(["2024-01-03 08:00"], vehicle_id=12).to_csv(tmp_path / "c.csv")
    trips_at(["2024-01-04 08:00"], vehicle_id="x").to_parquet(tmp_path / "d.parquet")
    (tmp_path / "README.txt").write_text("Not trips.")
    trips = read_trips([tmp_path, tmp_path / "[ab].parquet"])
    assert trips.passengers.tolist() == [2, 1, 1, 1]
    assert trips.price.fillna(0).tolist() == [5, 6, 0, 0]
    assert trips.vehicle_id.fillna("").tolist() == ["", "", "12", "x"]


def test_bad_rows_are_dropped_and_counted(trips_at, caplog):
    frame = trips_at(JANUARY).astype({"request_time": "datetime64[us]"})
    frame["dropoff_time"] = frame.request_time + np.timedelta64(9, "m")
    frame.loc[0, ["origin_lat", "origin_lon"]] = 0
    frame.loc[1, "destination_lon"] = -79.0
    frame.loc[2, "origin_lat"] = np.nan
    frame.loc[3, "request_time"] = pd.Timestamp("2088-01-01")
    frame.loc[4, "dropoff_time"] = np.datetime64("3019-01-01")
    frame.loc[5, "dropoff_time"] -= pd.Timedelta(minutes=10)
    frame.loc[6, "request_time"] = pd.NaT
    with caplog.at_level("INFO"):
        trips = read_trips(frame)
    assert trips.request_time.astype(str).tolist() == JANUARY[7:]
    assert trips.attrs["dropped"] == {
        "coordinates 0,0": 1,
        "far from the rest": 1,
        "missing coordinates": 1,
        "impossible year": 2,
        "drop-off before pick-up": 1,
        "missing or unreadable time": 1,
    }
    assert "2 (impossible year)" in caplog.text


@pytest.mark.parametrize(
    ("name", "times", "strays"),
    [
        ("yellow_tripdata_2024-01", JANUARY[:3], ["2024-02-01 00:01"]),
        ("renamed", JANUARY, ["2009-01-01 00:03", "2023-12-31 23:59", "2024-02-01 00:01"]),
        ("one day", ["2024-01-15 08:00"] * 200, ["2024-01-16 00:00:05"]),
        ("a month and a day", JANUARY + ["2024-02-01 08:00"] * 6, []),
        ("a month and a day in June", JANUARY + ["2024-06-01 08:00"] * 4, []),
        ("a quiet day between busy ones", ["2024-01-01 08:00", "2024-01-03 08:00"] * 200 + ["2024-01-02 08:00"], []),
        ("a thin sample of years", list(pd.date_range("2013-01-01 08:00", periods=40, freq="40D").astype(str)), []),
    ],
)
def test_only_stray_days_are_dropped(trips_at, tmp_path, name, times, strays):
    trips_at(times + strays).to_parquet(tmp_path / f"{name}.parquet")
    trips = read_trips(tmp_path)
    assert trips.request_time.tolist() == sorted(map(pd.Timestamp, times))
    assert trips.attrs["dropped"].get("stray date", 0) == len(strays)


def test_dates_filter_is_inclusive(trips_at):
    trips = read_trips(trips_at(JANUARY), start="2024-01-10", end=pd.Timestamp("2024-01-11"))
    assert trips.request_time.astype(str).tolist() == JANUARY[54:66]
    assert trips.attrs["dropped"] == {FILTERED: len(JANUARY) - 12}


@pytest.mark.parametrize("area", [{"borough": "queens"}, {"bbox": [-73.94, 40.6, -73.7, 40.8]}])
def test_area_filters_keep_trips_with_both_ends_inside(area):
    by_zone = zone_trips([JFK, JFK, MIDTOWN, ASTORIA], [ASTORIA, MIDTOWN, JFK, JFK], fare_amount=[1, 2, 3, 4])
    for trips in (read_trips(by_zone, **area), read_trips(read_trips(by_zone), **area)):
        assert trips.price.tolist() == [1, 4]
        assert trips.attrs["dropped"] == {FILTERED: 2}


def test_borough_follows_its_outline_not_its_box(trips_at):
    times_square, long_island_city, hoboken = (40.758, -73.986), (40.745, -73.945), (40.744, -74.030)
    frame = trips_at(["2024-01-15 08:00"] * 3)
    frame[["origin_lat", "origin_lon"]] = [times_square, long_island_city, hoboken]
    assert read_trips(frame, borough="Manhattan").origin_lat.tolist() == [40.758]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "soon"}, "data.start"),
        ({"start": "2024-02-01", "end": "2024-01-01"}, "after data.end"),
        ({"start": "2025-01-01"}, f"no usable rows.*{FILTERED}"),
        ({"borough": "Paris"}, "Brooklyn"),
        ({"bbox": [1, 2, 3]}, "west, south, east, north"),
        ({"timezone": "Mars/Olympus"}, "data.timezone"),
        ({"encoding": "klingon"}, "data.encoding"),
        ({"date_order": "sideways"}, "data.date_order"),
        ({"columns": {"colour": "hue"}}, "Ours are: request_time"),
    ],
)
def test_bad_options_are_named(trips_at, options, message):
    with pytest.raises(ZooError, match=message):
        read_trips(trips_at(JANUARY), **options)


def test_missing_and_foreign_files(write, tmp_path):
    for source in (tmp_path, tmp_path / "*.csv", tmp_path / "absent.parquet"):
        with pytest.raises(ZooError, match="No parquet or CSV file"):
            read_trips(source)
    with pytest.raises(ZooError, match="Save the table as CSV"):
        read_trips(write("PK", name="trips.xlsx"))


@pytest.mark.parametrize("spread_of_keys", [50, 2**60])
def test_time_order_is_a_stable_sort(spread_of_keys):
    random = np.random.default_rng(0)
    keys, kept = random.integers(spread_of_keys, size=2000), random.random(2000) < 0.8
    keys[::2] = keys[::2] % 50  # near ties, which only the lowest bits tell apart
    expected = [row for row in sorted(range(2000), key=keys.__getitem__) if kept[row]]
    assert time_order(keys, kept).tolist() == expected


def test_orders_of_the_same_time_keep_the_order_of_a_long_csv_file(tmp_path):
    """Long enough for DuckDB to share it between threads."""
    header, rows = "order_id,request_time,origin_lat,origin_lon,destination_lat,destination_lon,price", 260_000
    lines = (f"{row},2024-01-02 08:0{row % 7}:00,40.7,-74,40.8,-73.9,{row % 50 or 'NA'}" for row in range(rows))
    (file := tmp_path / "long.csv").write_text("\n".join([header, *lines]))
    assert read_trips(file).order_id.tolist() == sorted(range(rows), key=lambda row: row % 7)
