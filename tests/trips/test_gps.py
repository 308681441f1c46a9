import pandas as pd
import pytest

from zoo.errors import ZooError
from zoo.trips import read_gps, read_trips

START = pd.Timestamp("2024-03-04 08:00")


def drive(states, vehicle="a", start=START):
    """A fix a minute, each 111 m north of the last: 0 is vacant, 1 occupied, and a dot is no fix."""
    fixes = [
        (vehicle, start + pd.Timedelta(minutes=minute), 37.7 + minute / 1000, -122.4, int(state))
        for minute, state in enumerate(states)
        if state != "."
    ]
    return pd.DataFrame(fixes, columns=["vehicle_id", "time", "lat", "lon", "occupied"])


def minutes(table, *columns):
    return [
        [(time - START).total_seconds() / 60 for time in row] for row in table[list(columns)].itertuples(index=False)
    ]


def idle_minutes(log):
    return [minute for [minute] in minutes(log.idle, "time")]


def test_trips_shifts_and_idle_fixes(tmp_path):
    fixes = pd.concat([drive("0011100" + "." * 31 + "0110"), drive("0110", "b")]).sample(frac=1, random_state=0)
    fixes.to_csv(tmp_path / "log.csv", index=False)
    log = read_gps(tmp_path / "log.csv")
    assert minutes(log.trips, "request_time", "pickup_time", "dropoff_time") == [[1, 1, 3], [2, 2, 5], [39, 39, 41]]
    assert log.trips.vehicle_id.tolist() == ["b", "a", "a"]
    assert log.trips.loc[1, ["origin_lat", "destination_lat"]].tolist() == pytest.approx([37.702, 37.705])
    assert minutes(log.shifts, "start", "end") == [[0, 6], [38, 41], [0, 3]]
    assert log.shifts.vehicle_id.tolist() == ["a", "a", "b"]
    assert idle_minutes(log) == [0, 1, 5, 6, 38, 41, 0, 3]
    pd.testing.assert_frame_equal(read_trips(fixes), log.trips)


def test_distance_is_measured_along_the_fixes(trips_at):
    fixes = drive("000011100" + "." * 31 + "0110")
    fixes.loc[5, "lat"] += 0.003  # a detour: 4 steps north and 2 back, in place of 2
    fixes.loc[2, "lon"] += 0.2  # a wild fix
    log = read_gps(fixes)
    assert log.trips.km.dtype == log.idle.km.dtype == "float32"
    assert (log.trips.km / 0.111195).tolist() == pytest.approx([7, 2], abs=1e-4)
    assert (log.idle.km / 0.111195).tolist() == pytest.approx([1, 2, 1, 1, 0, 1, 0], abs=1e-4)

    pickups, dropoffs = (START + pd.to_timedelta(offsets, "min") for offsets in ([1, 2, 8], [3, 3, 41]))
    orders = trips_at(pickups, vehicle_id=["a", None, "a"], dropoff_time=dropoffs)
    km = read_gps(fixes.drop(columns="occupied"), orders=orders).trips.km / 0.111195
    assert km.tolist() == pytest.approx([2, float("nan"), float("nan")], abs=1e-4, nan_ok=True)


def test_trips_not_seen_whole_are_dropped():
    silence = "." * 11
    parked = drive(f"00{silence}1110", "parked").assign(lat=37.7)
    flicker = drive("010", "flicker").assign(time=START + pd.to_timedelta([0, 10, 20], "s"), lat=37.7)
    tracks = [drive("1100011", "ends"), drive(f"011{silence}110", "gap"), drive(f"00{silence}110", "late")]
    trips = read_trips(pd.concat([*tracks, parked, flicker, drive("0" + "1" * 181 + "0", "long")]))
    assert trips.vehicle_id.tolist() == ["parked"]
    assert trips.attrs["dropped"] == {
        "trip's start or end not logged": 2,
        "gap in the log during the trip": 1,
        "trip began in a gap in the log": 1,
        "trip under a minute": 1,
        "trip over three hours": 1,
    }


def test_wild_and_repeated_fixes_are_dropped():
    fixes = drive("0000000111000000000")
    fixes.loc[[0, 7, 13, 14], "lon"] += 0.2
    fixes.loc[3, "lat"] = 50.3
    log = read_gps(pd.concat([fixes, fixes.iloc[[5]]]))
    assert minutes(log.trips, "pickup_time", "dropoff_time") == [[8, 10]]
    assert idle_minutes(log) == [1, 2, 4, 5, 6, 10, 11, 12, 15, 16, 17, 18]
    assert log.trips.attrs["dropped"] == {
        "GPS fixes: far from the rest": 1,
        "GPS fixes: repeated time": 1,
        "GPS fixes: wild jump": 4,
    }


def test_orders_file_gives_trips_and_occupancy(trips_at):
    def time(*offsets):
        return START + pd.to_timedelta(offsets, "min")

    fixes = drive("0000000" + "." * 40 + "00", vehicle=7).drop(columns="occupied")
    orders = trips_at(time(0, 1, 4), vehicle_id=["7", None, "7"], pickup_time=time(2, None, 6))
    orders["dropoff_time"] = time(4, None, 47)
    log = read_gps(fixes, orders=orders)
    assert log.trips.vehicle_id.tolist() == [7, pd.NA, 7]
    assert idle_minutes(log) == [0, 1, 4, 5, 47, 48]
    assert minutes(log.shifts, "start", "end") == [[0, 48]]  # the long order bridges the silence

    with pytest.raises(ZooError, match=r"no occupied column.*data\.orders"):
        read_gps(fixes)
    with pytest.raises(ZooError, match="needs vehicle_id"):
        read_gps(fixes, orders=orders.drop(columns="vehicle_id"))
    with pytest.raises(ZooError, match="No vehicle_id in"):
        read_gps(fixes, orders=orders.assign(vehicle_id=["cab7", None, "cab7"]))
    with pytest.raises(ZooError, match="holds trips"):
        read_gps(orders)


def test_filters_do_not_cut_trips():
    fixes = drive("001111100110", start=pd.Timestamp("2024-03-04 23:56"))
    log = read_gps(fixes, end="2024-03-04")
    assert log.trips.dropoff_time.tolist() == [pd.Timestamp("2024-03-05 00:03")]
    assert log.shifts.end.tolist() == [pd.Timestamp("2024-03-05")] and len(log.idle) == 2
    log = read_gps(fixes, bbox=[-123, 37.7055, -122, 38])
    assert log.trips.pickup_time.tolist() == [pd.Timestamp("2024-03-05 00:05")] and len(log.idle) == 3


def test_the_repeated_hour_makes_no_false_trips():
    fixes = drive("0110" + "0" * 30 + "1" * 20 + "0" * 100, start=pd.Timestamp("2024-11-03 07:50Z"))
    trips = read_trips(fixes, timezone="America/Los_Angeles")
    assert trips.pickup_time.tolist() == [pd.Timestamp("2024-11-03 00:51")]
    assert trips.attrs["dropped"] == {"GPS fixes: in the hour that the clocks repeat": 120}
