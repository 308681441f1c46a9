"""Files as people, Windows and spreadsheets save them."""

import gzip
import os
import subprocess
import sys

import pandas as pd
import pytest

from zoo.errors import ZooError
from zoo.trips import read_trips

HEADER = "request_time,origin_lat,origin_lon,destination_lat,destination_lon,price"
PLACES = "40.75,-73.99,40.78,-73.96"
FIRST, SECOND = f"2024-01-31 08:05:00,{PLACES},12.5", f"2024-01-31 20:30:00,{PLACES},1020"
CLEAN = [
    [pd.Timestamp(2024, 1, 31, 8, 5), 40.75, -73.99, 40.78, -73.96, 12.5],
    [pd.Timestamp(2024, 1, 31, 20, 30), 40.75, -73.99, 40.78, -73.96, 1020.0],
]
TLC_HEADER = "tpep_pickup_datetime,pickup_latitude,pickup_longitude,dropoff_latitude,dropoff_longitude,fare_amount"


def at(*times, header=HEADER):
    return [header, *(f'"{time}",{PLACES},5' for time in times)]


def times_in(path, **options):
    return read_trips(path, **options).request_time.astype(str).tolist()


def with_commas(line):
    return line.replace(",", ";").replace(".", ",")


SAME_AS_CLEAN = {
    "blank and separator-only rows": ["", HEADER, "", FIRST, ",,,,,", " , ,", SECOND, "", ""],
    "title": ["Trips of January, by time", 'the 12" report', "", HEADER, FIRST, SECOND],
    "sep line": ["sep=;", *(line.replace(",", ";") for line in (HEADER, FIRST, SECOND))],
    "padded and recased": [
        " " + HEADER.replace(",", " , ").replace("_", " ").title(),
        FIRST.replace(",", " , "),
        SECOND,
    ],
    "byte-order mark and mixed line ends": [f"\ufeff{HEADER}\r\n{FIRST}\r{SECOND}"],
    "tabs": [line.replace(",", "\t") for line in (HEADER, FIRST, SECOND)],
    "decimal commas": [with_commas(HEADER), with_commas(FIRST), with_commas(SECOND).replace("1020", "1.020")],
    "euros": [with_commas(HEADER), with_commas(FIRST) + " €", with_commas(SECOND).replace("1020", "1.020,00 €")],
    "dollars and thousands": [HEADER, FIRST.replace("12.5", "$12.50"), SECOND.replace("1020", '"1,020"')],
    "empty trailing fields": [HEADER, FIRST + ",,", SECOND + "," * 30],
    "short rows and a note with a line break": [HEADER + ",note", FIRST + ',"ring,\nthen wait"', SECOND],
    "unsorted": [HEADER, SECOND, FIRST],
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_reads_as_the_clean_file(write, form):
    trips = read_trips(write(*SAME_AS_CLEAN[form]))
    assert trips.to_numpy().tolist() == CLEAN
    assert trips.attrs == {"dropped": {}, "estimated": []}


def test_gzip(tmp_path):
    packed = gzip.compress("\n".join([HEADER, FIRST, SECOND]).encode())
    (tmp_path / "whole.csv.gz").write_bytes(packed)
    (tmp_path / "cut.csv.gz").write_bytes(packed[:-12])
    assert read_trips(tmp_path / "whole.csv.gz").to_numpy().tolist() == CLEAN
    with pytest.raises(ZooError, match=r"cut\.csv\.gz cannot be read"):
        read_trips(tmp_path / "cut.csv.gz")


def test_spellings_of_one_time(write):
    spellings = [
        *("2024-01-31T20:30:00", "2024-01-31 20:30:00.000", "2024-01-31 20:30", "2024-01-31 08:30 PM"),
        *("2024-01-31 08:30:00 pm", "2024/01/31 20:30:00", "31.01.2024 20:30", "31/1/24 20:30", "31-Jan-24 20:30"),
        *("31 Jan 2024 8:30 PM", "Wednesday, January 31st, 2024 8:30\u202fp.m.", "20240131203000", "45322.8541666667"),
        *("1706733000", "1706733000000", "2024-01-31T20:30:00Z", "2024-01-31 15:30:00-05:00", "2024-02-01 02:00 +0530"),
    ]
    assert times_in(write(*at(*spellings)), timezone="UTC") == ["2024-01-31 20:30:00"] * len(spellings)


def test_noon_and_midnight(write):
    path = write(*at("01/31/2024 12:10:00 AM", "01/31/2024 12:10:00 PM"))
    assert times_in(path) == ["2024-01-31 00:10:00", "2024-01-31 12:10:00"]


def test_unclear_date_order_is_asked_for(write):
    path = write(*at("04/03/2024 10:00"))
    with pytest.raises(ZooError, match=r"04/03/2024.*data\.date_order"):
        read_trips(path)
    assert times_in(path, date_order="day_first") == ["2024-03-04 10:00:00"]
    assert times_in(path, date_order="month_first") == ["2024-04-03 10:00:00"]


@pytest.mark.parametrize(("other", "day"), [("13/03/2024", "2024-03-04"), ("04/13/2024", "2024-04-03")])
def test_other_rows_or_files_show_the_date_order(write, other, day):
    assert times_in(write(*at("04/03/2024 10:00", f"{other} 10:00")))[0] == f"{day} 10:00:00"
    files = [write(*at("04/03/2024 10:00"), name="a.csv"), write(*at(f"{other} 10:00"), name="b.csv")]
    assert times_in(files)[0] == f"{day} 10:00:00"


def test_contradicting_date_orders_are_refused(write):
    with pytest.raises(ZooError, match=r"13/03/2024.*03/14/2024"):
        read_trips(write(*at("13/03/2024 10:00", "03/14/2024 10:00")))
    with pytest.raises(ZooError, match=r"against data\.date_order"):
        read_trips(write(*at("13/03/2024 10:00")), date_order="month_first")


@pytest.mark.parametrize("time", ["2024-07-01T12:00:00Z", "2024-07-01 12:00:00+00:00", "1719835200"])
def test_utc_needs_the_citys_zone(write, time):
    with pytest.raises(ZooError, match=r"data\.timezone"):
        read_trips(write(*at(time)))
    assert times_in(write(*at(time, header=TLC_HEADER))) == ["2024-07-01 08:00:00"]


def test_an_offset_gives_the_citys_clock(write):
    path = write(*at("2024-07-01T08:00:00-04:00"))
    assert times_in(path) == ["2024-07-01 08:00:00"]
    assert times_in(path, timezone="America/Chicago") == ["2024-07-01 07:00:00"]


@pytest.mark.parametrize("zone", ["America/New_York", "Australia/Adelaide", "Asia/Kolkata"])
def test_conversion_agrees_with_pandas_across_clock_changes(trips_at, zone):
    instants = pd.date_range("2022-01-01", "2024-12-31", freq="29min", tz="UTC", unit="us")
    expected = instants.tz_convert(zone).tz_localize(None).sort_values()
    frame = trips_at(instants)
    assert (read_trips(frame, timezone=zone).request_time == expected).all()
    assert (read_trips(frame.assign(request_time=instants.asi8 // 10**6), timezone=zone).request_time == expected).all()


def test_zone_aware_parquet_ignores_the_machines_zone(trips_at, tmp_path):
    frame = trips_at(["2024-07-01T12:00:00Z"])
    frame.to_parquet(tmp_path / "utc.parquet")
    with pytest.raises(ZooError, match=r"data\.timezone"):
        read_trips(tmp_path / "utc.parquet")
    frame.assign(request_time=frame.request_time.dt.tz_convert("America/New_York")).to_parquet(tmp_path / "nyc.parquet")
    script = "import sys; from zoo.trips import read_trips; print(read_trips(sys.argv[1]).request_time[0])"
    command = [sys.executable, "-c", script, tmp_path / "nyc.parquet"]
    assert subprocess.check_output(command, env=os.environ | {"TZ": "Asia/Tokyo"}).strip() == b"2024-07-01 08:00:00"


def test_new_yorks_column_names_do_not_set_another_citys_zone(write):
    with pytest.raises(ZooError, match=r"data\.timezone"):
        read_trips(write(TLC_HEADER, "2024-07-01T12:00:00Z,38.72,-9.14,38.74,-9.15,5"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings(write, encoding):
    path = write(HEADER + ",vehicle_id", FIRST + ",Zoë", encoding=encoding)
    with pytest.raises(ZooError, match=r"data\.encoding"):
        read_trips(path)
    assert read_trips(path, encoding=encoding).vehicle_id.tolist() == ["Zoë"]


def test_unknown_passengers_and_prices(write):
    cells = [",", "0,0", "-5,n/a", "(5.00),-1", "7,3"]
    trips = read_trips(write(HEADER + ",passengers", *(f"2024-01-31 08:00:00,{PLACES},{cell}" for cell in cells)))
    assert trips.passengers.tolist() == [1, 1, 1, 1, 3]
    assert trips.price.isna().tolist() == [True, True, True, True, False]


def test_a_few_unreadable_cells_are_reported(write):
    trips = read_trips(write(HEADER, FIRST, SECOND.replace("1020", "free"), "Total,,,,,1032.5"))
    assert trips.attrs["dropped"] == {"missing or unreadable time": 1}
    assert any(
        "1 unreadable price" in note and "free" not in note and "/" not in note for note in trips.attrs["estimated"]
    )


REFUSED = {
    "swapped": ([HEADER, "2024-01-31 08:05:00,-73.99,40.75,-73.96,40.78,5"], "swapped.*Columns found: request_time"),
    "one end swapped": ([HEADER, "2024-01-31 08:05:00,38.7,-9.1,-9.1,38.7,5"], "swapped"),
    "metres": ([HEADER, "2024-01-31 08:05:00,4511000,585000,4512000,586000,5"], "not degrees"),
    "no usable rows": ([HEADER, "2024-01-31 08:05:00,0,0,0,0,5"], r"no usable rows.*1 \(coordinates 0,0\).*origin_lat"),
    "header only": ([HEADER], "no usable rows"),
    "empty": ([], "no column for request_time.*none"),
    "missing column": (["Trips, 2024", HEADER.replace("origin_lon", "x"), FIRST], "for origin_lon.*origin_lat, x, "),
    "unknown columns": (["sep=;", "when;where", "1;2"], r"Columns found: when, where\..*data\.columns"),
    "repeated column": ([HEADER + ",Price", FIRST + ",3"], "two columns for price"),
    "unquoted thousands": (
        ["Title", HEADER, FIRST, "", SECOND.replace("1020", "1,020.00")],
        r"trips\.csv, row 5: more",
    ),
    "unclosed quote": ([HEADER + ",note", FIRST, FIRST + ',"ring', FIRST, FIRST], r"trips\.csv, row 3: a quote"),
    "quote closed rows later": ([HEADER + ",note", FIRST + ',"ring', FIRST, FIRST + ',"a"', FIRST], "row 2: a quote"),
    "two stray quotes": ([HEADER + ",note", FIRST + ',"ring', FIRST + ',ring"', FIRST], "row 2: a quote"),
    "unclosed on the last line": ([HEADER, FIRST, SECOND.replace("1020", '"1020')], "row 3: a quote"),
    "unclosed in a long file": ([HEADER + ",note", FIRST + ',"ring', *[FIRST] * 60_000], "row 2: a quote"),
    "dates only": (at("2024-01-30", "2024-01-31"), "without a time of day"),
    "unknown spelling": (at("half past eight"), "request_time, such as 'half past eight'"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_is_refused_with_its_cause(write, fault):
    lines, message = REFUSED[fault]
    with pytest.raises(ZooError, match=message):
        read_trips(write(*lines))


def test_cut_off_parquet(trips_at, tmp_path):
    (tmp_path / "cut.parquet").write_bytes(trips_at(["2024-01-31"]).to_parquet()[:-20])
    with pytest.raises(ZooError, match=r"cut\.parquet is damaged or cut off"):
        read_trips(tmp_path / "cut.parquet")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_odd_paths_and_column_names_stay_text(trips_at, tmp_path, suffix):
    folder, column = tmp_path / "price=3", "fare\"); drop table 'raw"
    folder.mkdir()
    for name, price in [("it's [1]", 7.0), ("it's 1", 9.0)]:
        frame = trips_at(["2024-01-31 08:00"], **{column: price})
        getattr(frame, f"to_{suffix}")(folder / f"{name}.{suffix}")
    assert read_trips(folder / f"it's [1].{suffix}", columns={"price": column}).price.tolist() == [7.0]
