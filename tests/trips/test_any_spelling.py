"""A table written in any mix of spellings reads back the same or is refused. The writer shares no code with ours."""

import csv
import gzip
import io
import random
import zipfile

import numpy as np
import pandas as pd
import pytest

from zoo.data.sources import OTHER_SETTINGS, READING_OPTIONS, read_data
from zoo.errors import ZooError
from zoo.trips import read_trips
from zoo.trips.options import Keywords

ZONE = "America/Santiago"
NAMES = ["request_time", "origin_lat", "origin_lon", "destination_lat", "destination_lon", "order_id", "price"]
# A spelling, and the options that settle it.
DATES = {
    "%Y-%m-%d": {}, "%Y/%m/%d": {}, "%d %b %Y": {}, "%B %d, %Y": {}, "%d-%b-%y": {}, "%d.%m.%Y": {},
    "%d/%m/%Y": {"date_order": "day_first"}, "%m/%d/%Y": {"date_order": "month_first"},
    "%m-%d-%y": {"date_order": "month_first"},
}  # fmt: skip
SHORT_DATES = {"%y/%m/%d": {"date_order": "year_first"}, "%d/%m/%y": {"date_order": "day_first"}}
CLOCKS = ["%H:%M:%S", "%I:%M:%S %p", "%H:%M:%S.000"]
MARKS = [("", "."), (",", "."), ("", ","), (".", ","), ("\u00a0", ","), ("'", ".")]  # thousands, decimals
MONEY = ["{}", "{}", "${}", "{} €", "Rp {}", "{} kr", "{}円", "CLP {}"]


def spell_times(draw, times):
    utc, in_zone = times.tz_localize(ZONE).tz_convert("UTC"), {"timezone": ZONE}
    seconds = (times - times.normalize()).total_seconds()
    date, settles = draw.choice(list((DATES | SHORT_DATES).items()))
    spellings = [(times.strftime(f"{date} {draw.choice(CLOCKS)}"), settles)] * 7
    spellings += [
        (utc.strftime("%Y-%m-%dT%H:%M:%SZ"), in_zone),
        ([time.isoformat() for time in times.tz_localize(ZONE)], {}),
        ([str(int(time.timestamp()) * scale) for scale in [draw.choice([1, 1000])] for time in utc], in_zone),
        ([f"{(time - pd.Timestamp('1899-12-30')) / pd.Timedelta(days=1):.8f}" for time in times], {}),
    ]
    if times.normalize().nunique() == 1:
        day = {"date": times[0].date()}
        spellings += [(times.strftime(draw.choice(CLOCKS)), day), (map(str, seconds), day), (map(int, seconds), day)]
    return draw.choice(spellings)


def written(draw, folder):
    """A file, its true rows, and the options that leave nothing in it open."""
    count, days = draw.randint(6, 30), draw.choice([1, 1, 5, 25])
    first = pd.Timestamp(draw.randint(2010, 2025), draw.choice([1, 2, 6, 7, 11]), 1) + pd.Timedelta(
        days=draw.randint(0, 27)
    )
    times = first + pd.to_timedelta(sorted(draw.sample(range(1, days * 86400), count)), "s")
    places = [
        [round(middle + draw.uniform(-0.05, 0.05), draw.choice([3, 6])) for middle in (-33.45, -70.66) * 2]
        for _ in times
    ]
    decimals, size = draw.choice([(2, 9), (2, 900), (0, 600), (0, 700_000)])
    prices = [round(size * draw.uniform(1, 4), decimals) for _ in times]
    ids = [draw.choice(["0{}", "a,{}", 'é"{}', "x;{}"]).format(row) for row in range(count)]

    cells, options = spell_times(draw, times)
    (thousands, point), money = draw.choice(MARKS), draw.choice(MONEY)
    degrees_point = draw.choice([point, "."])
    rows = [
        [time, *(str(x).replace(".", degrees_point) for x in own), name,
         money.format(f"{price:,.{decimals}f}".translate({44: thousands, 46: point}))]
        for time, own, name, price in zip(cells, places, ids, prices, strict=True)
    ]  # fmt: skip
    order = draw.sample(range(len(NAMES)), len(NAMES))
    header, needed = [[draw.choice([str, str.upper, " {} ".format])(name) for name in NAMES]], {}
    if draw.random() < 0.25:
        header, needed = [], {"columns": [NAMES[column] for column in order]}
    text = io.StringIO(newline="")
    text.write(draw.choice(["", "", "Trips, all of them\n\n"]))
    quoting = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(
        text, delimiter=draw.choice(",;\t|"), lineterminator=draw.choice(["\n", "\r\n"]), quoting=quoting
    )
    writer.writerows([row[column] for column in order] for row in [*header, *draw.sample(rows, count)])
    encoding = draw.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"])
    content, path = text.getvalue().encode(encoding), folder / draw.choice(["a.csv", "a.txt", "a.csv.gz", "a.zip"])
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("a.csv", content)
    else:
        path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    needed |= {"encoding": encoding}
    settled = options | needed | {"decimal_mark": "comma" if point == "," else "point"}
    truth = [[time, *own, name, price] for time, own, name, price in zip(times, places, ids, prices, strict=True)]
    return path, truth, needed, settled


@pytest.mark.parametrize("seed", range(40))
def test_reads_back_the_same_or_is_refused(tmp_path, seed):
    path, truth, needed, settled = written(random.Random(seed), tmp_path)
    try:
        trips = read_trips(path, **needed)
    except ZooError as refusal:
        assert any(f"data.{option}" in str(refusal) for option in set(settled) - set(needed))
        trips = read_trips(path, **settled)
    assert trips[NAMES].to_numpy().tolist() == truth


def test_no_value_of_a_setting_meets_a_traceback(trips_at):
    frame = trips_at(["2024-01-15 08:00"])
    values = [
        True,
        -1,
        10**30,
        np.nan,
        "",
        "'; --",
        "a\0b",
        "9999-12-31",
        "0001-01-01",
        [],
        [None],
        [[1]],
        {"a": {}},
        {1: 2},
    ]
    assert set(READING_OPTIONS) == set(Keywords.__annotations__)
    refused = 0
    for name in (*READING_OPTIONS, *OTHER_SETTINGS):
        for value in values:
            try:
                assert len(read_data({"path": frame, name: value})[0]) == 1
            except ZooError:
                refused += 1
    assert refused > 0.8 * len(values) * (len(READING_OPTIONS) + len(OTHER_SETTINGS))
