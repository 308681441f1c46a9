"""Times that name no day: counts since midnight, a simulator's day zero, and a spreadsheet's numbers."""

import datetime as dt

import duckdb
import numpy as np
import pandas as pd
import pytest

from zoo.errors import ZooError
from zoo.trips import read_trips

PLACES = {"origin_lat": 45.75, "origin_lon": 4.85, "destination_lat": 45.77, "destination_lon": 4.87}
DAY = pd.Timestamp("2024-05-06")
MINUTES = np.arange(0, 1440, 23)
TIMES = DAY + pd.to_timedelta(MINUTES, "min")


@pytest.fixture
def saved(tmp_path):
    def saved(sep=",", **columns):
        pd.DataFrame(columns | PLACES).to_csv(tmp_path / "trips.csv", index=False, sep=sep)
        return tmp_path / "trips.csv"

    return saved


@pytest.mark.parametrize(
    ("unit", "in_minutes"), [("milliseconds", 1 / 60_000), ("minutes", 1), ("hours", 60), ("days", 1440)]
)
def test_a_count_in_another_unit_than_seconds_needs_its_unit(saved, unit, in_minutes):
    file = saved(request_time=[f"{count:.8g}" for count in MINUTES / in_minutes])
    for options in ({}, {"date": DAY}):
        with pytest.raises(ZooError, match=r"data\.time_unit"):
            read_trips(file, **options)
    for source in (file, pd.read_csv(file)):
        assert read_trips(source, date=DAY, time_unit=unit).request_time.tolist() == TIMES.tolist()


def test_minutes_may_run_on_for_days(saved):
    file = saved(request_time=7 * MINUTES, dropoff_time=7 * MINUTES + 9)
    with pytest.raises(ZooError, match=r"data\.time_unit"):
        read_trips(file, date=DAY)
    trips = read_trips(file, date=DAY, time_unit="minutes")
    assert trips.dropoff_time.iloc[-1] == pd.Timestamp("2024-05-12 22:31")  # 9,991 minutes


def test_rides_show_that_a_short_file_is_in_seconds(saved):
    trips = read_trips(saved(request_time=MINUTES, dropoff_time=MINUTES + 540), date=DAY)
    assert trips.dropoff_time.iloc[-1] == pd.Timestamp("2024-05-06 00:32:46")  # 1,966 seconds


@pytest.mark.parametrize("mark", [",", ".", " "])
def test_minutes_with_a_thousands_mark(saved, mark):
    file = saved(sep=";", request_time=[f"{minute:,}".replace(",", mark) for minute in MINUTES])
    assert read_trips(file, date=DAY, time_unit="minutes").request_time.tolist() == TIMES.tolist()


def test_a_unit_that_has_nothing_to_count_is_refused(saved):
    with pytest.raises(ZooError, match=r"data\.time_unit is for"):
        read_trips(saved(request_time=TIMES), time_unit="minutes")


@pytest.mark.parametrize(
    "spell",
    [
        lambda times: times,
        lambda times: times.strftime("%d.%m.%Y %H:%M"),
        lambda times: (times - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1),
    ],
)
def test_a_simulators_day_zero_is_read_with_a_date(saved, spell):
    times = pd.Timestamp("1970-01-01") + pd.to_timedelta(2 * MINUTES, "min")
    file = saved(request_time=spell(times))
    with pytest.raises(ZooError, match=r"count from 1970-01-01.*data\.date="):
        read_trips(file)
    wanted = DAY + pd.to_timedelta(2 * MINUTES, "min")
    assert read_trips(file, date=DAY).request_time.tolist() == wanted.tolist()
    assert read_trips(file, date=DAY, start="2024-05-07").request_time.tolist() == wanted[wanted.day == 7].tolist()


def test_clocks_that_pandas_parsed_with_no_date():
    request, dropoff = (pd.to_datetime(clocks, format="%H:%M") for clocks in (["08:05", "23:55"], ["08:20", "00:10"]))
    trips = read_trips(pd.DataFrame({"request_time": request, "dropoff_time": dropoff} | PLACES), date=DAY)
    assert trips.dropoff_time.astype(str).tolist() == ["2024-05-06 08:20:00", "2024-05-07 00:10:00"]


@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_epoch_seconds_taken_for_a_smaller_unit_are_no_day_zero(unit):
    frame = pd.DataFrame({"request_time": pd.to_datetime(1_714_953_600 + 600 * MINUTES, unit=unit)} | PLACES)
    with pytest.raises(ZooError, match="impossible year"):
        read_trips(frame, date=DAY)


@pytest.mark.parametrize(
    ("dates", "clocks", "options"),
    [
        ([45418, 45419], ["08:05", "23:55"], {}),
        (["45,418", "45,419"], ["08:05", "23:55"], {}),
        (["45418,00", "45419,00"], ["0,336805556", "0,996527778"], {}),
        ([45418.0, 45419.0], [485 / 1440, 1435 / 1440], {}),
        (["5/6/2024 12:00:00 AM", "5/7/2024 12:00:00 AM"], [29100, 86100], {"date_order": "month_first"}),
        (["2024-05-06", "2024-05-06"], [485, 1440 + 1435], {"time_unit": "minutes"}),
        (["2024-05-06", "2024-05-07"], ["1899-12-30 08:05:00", "1899-12-30 23:55:00"], {}),
        ([45418, 45419], [45418 + 485 / 1440, 45419 + 1435 / 1440], {}),
    ],
)
def test_a_column_of_dates_beside_any_form_of_time(saved, dates, clocks, options):
    for source in (
        saved(date=dates, request_time=clocks),
        pd.DataFrame({"date": dates, "request_time": clocks} | PLACES),
    ):
        times = read_trips(source, **options).request_time
        assert times.astype(str).tolist() == ["2024-05-06 08:05:00", "2024-05-07 23:55:00"]


@pytest.mark.parametrize("options", [{}, {"timezone": "Asia/Shanghai"}])
def test_a_parquet_time_of_day_that_is_marked_as_utc_is_the_citys(tmp_path, options):
    frame, file = pd.DataFrame({"date": [dt.date(2022, 6, 13)]} | PLACES), tmp_path / "trips.parquet"
    duckdb.from_df(frame).select("*, timetz '08:05:00+00' as pickup_time").to_parquet(str(file))
    assert str(duckdb.read_parquet(str(file)).types[-1]) == "TIME WITH TIME ZONE"
    assert read_trips(file, **options).pickup_time.tolist() == [pd.Timestamp("2022-06-13 08:05")]
