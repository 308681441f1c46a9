"""A date in one column and the time of day in another."""

import datetime as dt

import pandas as pd
import pytest

from zoo.errors import ZooError
from zoo.trips import read_gps, read_trips

ENDS, PLACES = "origin_lat,origin_lon,destination_lat,destination_lon", "30.66,104.06,30.69,104.09"
WANTED = [["2022-06-13 08:05:10", "2022-06-13 08:20:00"], ["2022-06-13 23:55:20", "2022-06-14 00:10:00"]]


def times_of(trips):
    return trips[["pickup_time", "dropoff_time"]].astype(str).to_numpy().tolist()


@pytest.mark.parametrize(
    ("header", "rows", "columns"),
    [
        ("Date,Pickup time,Dropoff time", ["2022-06-13,08:05:10,08:20", "2022-06-13,23:55:20,00:10"], None),
        ("date,pickup_time,dropoff_time", ["6/13/2022,8:05:10 AM,8:20 AM", "6/13/2022,11:55:20 PM,12:10 AM"], None),
        (
            "pickup_date,pickup_time,dropoff_date,dropoff_time",
            ["13.06.2022,08:05:10,13.06.2022,08:20", "13.06.2022,23:55:20,14.06.2022,00:10"],
            None,
        ),
        (
            "Tag,Von,Bis",
            ["20220613,08:05:10,08:20", "20220613,23:55:20,00:10"],
            {"pickup_date": "Tag", "pickup_time": "Von", "dropoff_time": "Bis"},
        ),
        ("date,pickup_time,dropoff_time", [f"Monday,{start},{end}" for start, end in WANTED], None),
    ],
)
def test_text(write, header, rows, columns):
    file = write(f"{header},{ENDS}", *(f"{row},{PLACES}" for row in rows))
    assert times_of(read_trips(file, columns=columns)) == WANTED


@pytest.mark.parametrize("date", [dt.date(2022, 6, 13), pd.Timestamp("2022-06-13")])
def test_typed_columns(tmp_path, date):
    clocks = {"pickup_time": [dt.time(8, 5, 10), dt.time(23, 55, 20)], "dropoff_time": [dt.time(8, 20), dt.time(0, 10)]}
    places = dict(zip(ENDS.split(","), map(float, PLACES.split(",")), strict=True))
    table = pd.DataFrame({"date": date} | clocks | places)
    table.to_parquet(tmp_path / "trips.parquet")
    table.to_excel(tmp_path / "trips.xlsx", index=False)
    for source in (table, tmp_path / "trips.parquet", tmp_path / "trips.xlsx"):
        assert times_of(read_trips(source)) == WANTED


def test_a_gps_log(write):
    fixes = [f"7,2022-06-13,08:0{n}:00,30.66{n},104.06,{int(2 <= n < 6)}" for n in range(8)]
    log = read_gps(write("vehicle_id,date,time,lat,lon,occupied", *fixes))
    assert times_of(log.trips) == [["2022-06-13 08:02:00", "2022-06-13 08:06:00"]]


def test_a_column_of_dates_under_another_name_is_asked_for(write):
    with pytest.raises(ZooError, match=r"data\.columns=\{pickup_date: day\}"):
        read_trips(write(f"Tag,pickup_time,{ENDS}", f"2022-06-13,08:05:10,{PLACES}"))
