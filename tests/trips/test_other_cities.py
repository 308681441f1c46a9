"""The forms in which other cities publish their trips, and the options that read them."""

import datetime as dt
import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from zoo.errors import ZooError
from zoo.trips import read_gps, read_trips

HEADER = "request_time,origin_lat,origin_lon,destination_lat,destination_lon"
PLACES = "30.66,104.06,30.69,104.09"
ENDS = ["origin_lat", "origin_lon", "destination_lat", "destination_lon"]
DIDI = ["order_id", "pickup_time", "dropoff_time", "origin_lon", "origin_lat", "destination_lon", "destination_lat"]


def epoch(clock, zone):
    return int(pd.Timestamp(f"2022-06-07 {clock}", tz=zone).timestamp())


def spans(trips):
    return [f"{start:%H:%M}-{end:%H:%M}" for start, end in zip(trips.pickup_time, trips.dropoff_time, strict=True)]


def log_of(codes, column="occupied", time="2022-06-07 08:{:02}:00"):
    """A fix every two minutes."""
    fixes = [f"cab,{time.format(2 * n)},{24.5 + n / 500:.3f},118.1,{code}" for n, code in enumerate(codes)]
    return [f"vehicle_id,time,lat,lon,{column}", *fixes]


@pytest.mark.parametrize("separator", [",", ";", "\t", "   "])
@pytest.mark.parametrize(
    "above", [[], ["Orders of one day in June, all districts of the city", "", "id,from,to,a,b,c,d,e"]]
)
def test_columns_by_position(write, separator, above):
    start = epoch("08:00", "Asia/Shanghai")
    rows = [f"{n},{start + 97 * n},{start + 97 * n + 720},104.06,30.66,104.08,30.7,2.5" for n in range(10)]
    path = write(*above, *(row.replace(",", separator) for row in rows), name="order_20220607")
    for columns in ([*DIDI, None], DIDI):
        trips = read_trips(path.parent, columns=columns, timezone="Asia/Shanghai")
        assert trips.order_id.tolist() == list(range(10)) and trips.attrs["dropped"] == {} and "price" not in trips
        assert (trips.dropoff_time - trips.pickup_time == pd.Timedelta(minutes=12)).all()
        assert trips.iloc[0, :5].tolist() == [pd.Timestamp("2022-06-07 08:00"), 30.66, 104.06, 30.7, 104.08]


def test_a_file_with_no_header_asks_for_columns(write):
    for row in ("a1,1654560000,1654560720,104.06,30.66,104.08,30.7", "37.75 -122.39 0 1654614000"):
        with pytest.raises(ZooError, match=r"no header row.*data\.columns"):
            read_trips(write(row, row))
    with pytest.raises(ZooError, match=r"lists 7 columns, and .* has 5"):
        read_trips(write(f"2022-06-07 08:00:00,{PLACES}"), columns=DIDI)
    frame = pd.DataFrame([["x", "2022-06-07 08:00", 30.66, 104.06, 30.69, 104.09]])
    assert read_trips(frame, columns=[None, "request_time", *ENDS]).origin_lon.tolist() == [104.06]


def test_a_file_for_each_cab_newest_first(write, tmp_path):
    start = epoch("08:00", "America/Los_Angeles")
    for cab, codes in {"new_one": "001110011100", "new_two": "0110"}.items():
        fixes = [f"{37.75 + n / 500:.3f} -122.4 {code} {start + 120 * n}" for n, code in enumerate(codes)]
        write(*reversed(fixes), name=f"{cab}.txt")
    write("<cab/>", name="_cabs.txt")
    write(*reversed(fixes), name="new_two_copy.txt")
    log = read_gps(tmp_path, columns=["lat", "lon", "occupied", "time"], timezone="America/Los_Angeles")
    assert spans(log.trips) == ["08:02-08:06", "08:04-08:10", "08:14-08:20"]
    assert log.trips.vehicle_id.tolist() == ["new_two", "new_one", "new_one"]
    assert log.trips.attrs["dropped"] == {"GPS fixes: copy of another vehicle's file": 4}
    assert set(log.shifts.vehicle_id) == {"new_one", "new_two"}
    with pytest.raises(ZooError, match="no column for vehicle_id"):  # `taxi` may be the vehicle
        read_gps(write(*(line.replace("vehicle_id", "taxi") for line in log_of("0110"))))


def test_an_order_id_stands_in_for_occupancy(write):
    minutes = {"a": [0, 2, 4, 6, 8], "b": [25, 27, 29, 31, 33], "shared": [27, 29, 31], "one fix": [40], "": [15]}
    fixes = [
        f"cab,{order},{epoch('08:00', 'Asia/Shanghai') + 60 * minute},104.06,{30.6 + minute / 1000:.3f}"
        for order, own in minutes.items()
        for minute in own
    ]
    log = read_gps(write("vehicle_id,order_id,time,lon,lat", *reversed(fixes)), timezone="Asia/Shanghai")
    assert spans(log.trips) == ["08:00-08:08", "08:25-08:33", "08:27-08:31"]
    assert log.trips.order_id.tolist() == ["a", "b", "shared"] and set(log.trips.vehicle_id) == {"cab"}
    assert log.trips.destination_lat.tolist() == [30.608, 30.633, 30.631]
    assert log.trips.attrs["dropped"]["trip under a minute"] == 1
    assert (log.idle.km / 0.111195).tolist() == pytest.approx([7, 10, 7, 0], abs=1e-3)  # from each drop-off onwards


def test_polylines(write):
    line = "[[-8.61,41.15],[-8.612,41.153],[-8.615,41.155],[-8.618,41.158],[-8.62,41.16]]"
    start = epoch("08:00", "Europe/Lisbon")
    cases = [("False", line), ("True", line), ("False", "[]"), ("False", "[[-8.61,41.15]]")]
    rows = [f'"{n}","A","20{n}","{start + n}","{gaps}","{points}"' for n, (gaps, points) in enumerate(cases)]
    trips = read_trips(
        write("TRIP_ID,CALL_TYPE,TAXI_ID,TIMESTAMP,MISSING_DATA,POLYLINE", *rows), timezone="Europe/Lisbon"
    )
    assert trips.iloc[0, :5].tolist() == [pd.Timestamp("2022-06-07 08:00"), 41.15, -8.61, 41.16, -8.62]
    assert trips.dropoff_time.tolist() == [pd.Timestamp("2022-06-07 08:01"), pd.NaT]
    assert trips.vehicle_id.tolist() == [200, 201] and trips.attrs["dropped"] == {"missing coordinates": 2}


@pytest.mark.parametrize(
    ("codes", "column", "occupied"),
    [
        ("116661166611", "occupied", [6]),
        ("001112211100", "occupied", 1),
        ("110001100011", "for_hire_light", [0]),
        (
            [{"F": "Free", "H": " hired", "P": "Paying"}[code] for code in "FFHHPFFHHPFF"],
            "occupied",
            ["HIRED", "paying"],
        ),
    ],
)
def test_codes_of_occupancy(write, codes, column, occupied):
    path = write(*log_of(codes, column))
    for source in (path, pd.read_csv(path)):
        with pytest.raises(ZooError, match=r"data\.occupied"):
            read_gps(source)
        assert spans(read_gps(source, occupied=occupied).trips) == ["08:04-08:10", "08:14-08:20"]
    with pytest.raises(ZooError, match=r"No fix .* data\.occupied=\[9\]"):
        read_gps(path, occupied=[9])


def test_a_log_with_times_of_day(write):
    path = write(*log_of("00111000", time="8:{:02}:00"))
    with pytest.raises(ZooError, match=r"data\.date="):
        read_gps(path)
    assert read_gps(path, date="2022-06-07").trips.pickup_time.tolist() == [pd.Timestamp("2022-06-07 08:04")]


@pytest.mark.parametrize(
    "cells", [("36000", "36540"), ("36000.0", "36540.0"), ("36000.25", "36540.25"), ("10:00", "10:09 AM")]
)
def test_seconds_since_midnight_and_times_of_day(write, cells):
    path = write(HEADER, *(f"{cell},{PLACES}" for cell in cells))
    for source in (path, pd.read_csv(path)):
        with pytest.raises(ZooError, match=r"data\.date="):
            read_trips(source)
        times = read_trips(source, date=dt.date(2022, 6, 7)).request_time
        assert times.dt.strftime("%F %T").tolist() == ["2022-06-07 10:00:00", "2022-06-07 10:09:00"]


def test_a_trip_without_dates_may_pass_midnight(write):
    trips = read_trips(write(HEADER + ",dropoff_time", f"23:55:00,{PLACES},00:10:00"), date="2022-06-07")
    assert trips.dropoff_time.tolist() == [pd.Timestamp("2022-06-08 00:10")]


@pytest.mark.parametrize(
    "cells", [[f"{h}{m}00" for h in range(8, 18) for m in (10, 25, 40)], ["0.35", "0.5"], ["32.400", "32.460"]]
)
def test_other_numbers_are_not_taken_for_seconds(write, cells):
    with pytest.raises(ZooError, match="not plain seconds"):
        read_trips(write(HEADER, *(f"{cell},{PLACES}" for cell in cells)), date="2022-06-07")


@pytest.mark.parametrize("duration", ["600", "600 s", "0:10:00", pd.Timedelta(minutes=10)])
@pytest.mark.parametrize("start", ["pickup_time", "request_time"])
def test_a_duration_in_place_of_a_drop_off(trips_at, start, duration):
    frame = trips_at(["2022-06-07 08:00"], trip_secs=duration).rename(columns={"request_time": start})
    trips = read_trips(frame, columns={"seconds": "trip_secs"})
    assert trips.dropoff_time.tolist() == [pd.Timestamp("2022-06-07 08:10")]


def test_keep_chooses_rows(write):
    states = ["drop off,5", "Drop\u00a0Off ,5", "rider cancel,n.a.", "it's lost,n.a.", "rider cancel,n.a.", ",5"]
    rows = [f"2022-06-07 08:0{n}:00,{PLACES},{state},{n % 2}" for n, state in enumerate(states)]
    path = write(HEADER + ",End State,price,shared", *rows)
    trips = read_trips(path, keep={"end_state": ["drop off"]})
    assert trips.request_time.dt.minute.tolist() == [0, 1]
    assert trips.attrs == {"dropped": {"left out by data.keep": 4}, "estimated": []}
    trips = read_trips(pd.read_csv(path), keep={"End State": ["drop off", "it's lost"], "shared": True})
    assert trips.request_time.dt.minute.tolist() == [1, 3]
    columns = ["request_time", *ENDS, "state"]
    assert len(read_trips(write(*rows), columns=columns, keep={"state": "rider cancel"})) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"duration": "trip_secs"}}, "Ours are"),
        ({"columns": {"seconds": "secs"}}, "no column for secs"),
        ({"columns": {"occupied": "trip_secs"}}, "occupied, which plays no part"),
        ({"columns": ["request_time", "latitude"]}, "lists 'latitude'"),
        ({"columns": ["lat", "lat"]}, "twice"),
        ({"keep": {"state": ["done"]}}, r"no column state for data\.keep"),
        ({"keep": {"trip_secs": [1]}}, r"1 \(left out by data\.keep\)"),
        ({"occupied": [1]}, r"data\.occupied needs a GPS log"),
        ({"date": "2022-06-07"}, r"data\.date is for files with only times of day"),
        ({"colour": 1}, "Unknown option colour"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(trips_at, options, message):
    with pytest.raises(ZooError, match=message):
        read_trips(trips_at(["2022-06-07 08:00"], trip_secs=600), **options)


def test_start_and_end_under_other_names_are_not_a_gps_log(write):
    path = write("Stime,Etime,Lat,Lng,ELat,ELng", f"2022-06-07 08:00:00,2022-06-07 08:12:00,{PLACES}")
    with pytest.raises(ZooError, match=r"no column for request_time, origin_lat, origin_lon, destination_lat"):
        read_trips(path)


def test_zip_archives(trips_at, tmp_path):
    days = [trips_at([f"2022-06-0{day} 08:00"]) for day in (1, 2, 3)]
    with zipfile.ZipFile(tmp_path / "june.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("1.csv", days[0].to_csv(index=False))
        archive.writestr("more/2.csv.gz", gzip.compress(days[1].to_csv(sep=";").encode()))
        archive.writestr("more/3.parquet", days[2].to_parquet())
        archive.writestr("__MACOSX/._1.csv", b"\0\5")
        archive.writestr("codes.pdf", "%PDF-")
    trips = read_trips(tmp_path)
    pd.testing.assert_frame_equal(trips, read_trips(days))
    assert trips.attrs["estimated"][0].startswith("Not read: june.zip/codes.pdf.")
    (tmp_path / "cut.zip").write_bytes((tmp_path / "june.zip").read_bytes()[:-30])
    with pytest.raises(ZooError, match=r"cut\.zip cannot be read, or is cut off"):
        read_trips(tmp_path / "cut.zip")


def test_workbooks(tmp_path):
    rows = [
        [dt.datetime(2022, 6, 7, 0, 0), 30.661, 104.06, 30.69, 104.09, "007", 1.125],
        [dt.datetime(2022, 6, 7, 8, 5, 1), 30.662, 104.06, 30.69, 104.09, 12, 1200],
        [dt.datetime(2022, 6, 8, 9, 0), 30.663, 104.06, 30.69, 104.09, "a,\nb", 950],
    ]
    names = [*HEADER.split(","), "order_id", "price"]
    with xlsxwriter.Workbook(tmp_path / "trips.xlsx", {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        book.add_worksheet("About").write(0, 0, "Trips, by day")
        for name, own in {"7": rows[:2], "8": rows[2:]}.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate([["June"], names, *own], 1):
                sheet.write_row(number, 1, row)
    trips = read_trips(tmp_path / "trips.xlsx")
    pd.testing.assert_frame_equal(trips, read_trips(pd.DataFrame(rows, columns=names)))
    assert trips.attrs["estimated"][0].startswith("Not read: sheet About of trips.xlsx.")
    with pytest.raises(ZooError, match=r"trips\.xlsx \(sheet 7\) has no column for totl"):
        read_trips(tmp_path / "trips.xlsx", columns={"seconds": "totl"})


@pytest.mark.parametrize(
    ("content", "what"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:12\nsize 9\n", "a Git LFS pointer"),
        (b"\n<!DOCTYPE html><html>Sign in", "a web page"),
        (b'[{"request_time": 1}]', "JSON"),
        (b"%PDF-1.7\n\xe2\xe3", "a PDF"),
        (b"\x89PNG\r\n", "an image"),
        (b"7z\xbc\xaf'\x1c", "an archive"),
        (b"SQLite format 3\0", "a database"),
        (b"PK\x05\x06" + bytes(18), "a zip archive with no CSV"),
    ],
)
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_file_that_is_no_table_is_named_for_what_it_is(tmp_path, content, what, suffix):
    (tmp_path / f"trips.{suffix}").write_bytes(content)
    with pytest.raises(ZooError, match=f"trips.{suffix} is {what}"):
        read_trips(tmp_path / f"trips.{suffix}")


def prices_in(write, cells, **options):
    rows = [f'2022-06-07 08:0{n}:00,{PLACES},"{cell}"' for n, cell in enumerate(cells)]
    return read_trips(write(HEADER + ",price", *rows), **options).price.tolist()


@pytest.mark.parametrize(
    ("cells", "prices"),
    [
        (["Rp 50,000", "120 kr", "1,200円", "Rs. 80", "45,- Kč", "12.5 USD"], [50_000, 120, 1200, 80, 45, 12.5]),
        (["$4.500", "$950", "$1.250.000"], [4500, 950, 1_250_000]),
        (["4.500", "950"], [4500, 950]),
        (["4.500", "0.950"], [4.5, 0.95]),
        (["4.125", "950", "3.5"], [4.125, 950, 3.5]),
        (["KD 1.250", "KD 0.750"], [1.25, 0.75]),
        (["1,250", "0,750"], [1.25, 0.75]),
        (["\uff11\uff12", "12k", "5万"], [12, np.nan, np.nan]),
    ],
)
def test_currencies_and_thousands(write, cells, prices):
    np.testing.assert_array_equal(prices_in(write, cells), prices)


@pytest.mark.parametrize("cells", [["Rp 50.000", "Rp 12.500"], ["50.000", "950.000"], ["50.000", "12.5", "1.250.000"]])
def test_a_mark_that_nothing_settles_is_asked_for(write, cells):
    with pytest.raises(ZooError, match=r"50\.000.*data\.decimal_mark"):
        prices_in(write, cells)
    assert [prices_in(write, cells, decimal_mark=mark)[0] for mark in ("comma", "point")] == [50_000, 50]


def test_two_digit_years(write):
    def days_in(dates, **options):
        trips = read_trips(write(HEADER, *(f"{date} 08:00,{PLACES}" for date in dates)), **options)
        return trips.request_time.dt.strftime("%F").tolist()

    for dates in (["24/03/13", "24/03/16"], ["24.03.13", "24.03.16"], ["24-03-13"]):
        with pytest.raises(ZooError, match=r"ambiguous.*data\.date_order to year_first"):
            days_in(dates)
        assert days_in(dates, date_order="year_first")[0] == "2024-03-13"
        assert days_in(dates, date_order="day_first")[0] == "2013-03-24"
    assert days_in(["13/03/24", "16/03/24"]) == days_in(["3/13/24", "3/16/24"]) == ["2024-03-13", "2024-03-16"]
