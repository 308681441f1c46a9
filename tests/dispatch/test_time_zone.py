import json

import pandas as pd
import pytest

import zoo
from tests.dispatch.street import CITY, NOW, at, order, vehicle
from zoo.cli.main import main


def hour_seen(city, now):
    class Watcher(zoo.PoolingPolicy):
        def score(self, observation, rng):
            self.hour = observation.hour
            return observation.pairs.reward

    policy = Watcher()
    policy.city = city
    trip = order("a", 0, 0, request_time=now) | at(0, "origin_", city) | at(1, "destination_", city)
    policy.dispatch([vehicle("v", 0) | at(0, "", city)], [trip], now)
    return policy.hour


def test_a_fitted_city_tells_its_hour_from_utc(town_file, tmp_path):
    assert main(["fit-city", f"data.path={town_file}", "data.timezone=Europe/Paris", f"out={tmp_path / 'city'}"]) == 0
    city = zoo.load_city(tmp_path / "city")
    assert [hour_seen(city, f"2024-{month}-06T16:30Z") for month in ("01", "07")] == [17, 18]
    assert hour_seen(city, "2024-07-06T11:30-05:00") == 18
    assert json.loads((tmp_path / "city/city.json").read_text())["format"] == 1


@pytest.mark.parametrize(
    ("zone", "names", "place", "known"),
    [
        ("Europe/Vienna", None, (48.2, 16.4), "Europe/Vienna"),
        ("+02:00", None, (48.2, 16.4), None),
        (None, None, (48.2, 16.4), None),
        (None, "tlc", (40.75, -73.98), "America/New_York"),
        (None, "tlc", (48.2, 16.4), None),
    ],
)
def test_trips_tell_their_zone_by_their_times_or_their_layout(zone, names, place, known):
    own = ["request_time", "origin_lat", "origin_lon", "destination_lat", "destination_lon"]
    tlc = ["pickup_datetime", "pickup_latitude", "pickup_longitude", "dropoff_latitude", "dropoff_longitude"]
    table = pd.DataFrame([[NOW.tz_localize(zone), *place, place[0] + 0.01, place[1]]], columns=tlc if names else own)
    assert zoo.read_trips(table).attrs.get("timezone") == known


def test_a_city_without_a_zone_is_stored_as_before(tmp_path):
    CITY.save(tmp_path / "city")
    assert "timezone" not in (tmp_path / "city/city.json").read_text()
    assert hour_seen(zoo.load_city(tmp_path / "city"), "2024-07-06T11:30-05:00") == 11
