import pandas as pd
import pytest


@pytest.fixture
def write(tmp_path):
    """Write lines of text to a file, and return its path."""

    def write(*lines, name="trips.csv", encoding="utf-8", newline="\n"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes((newline.join(lines) + newline).encode(encoding))
        return path

    return write


@pytest.fixture
def trips_at():
    """Made-up Manhattan trips in our own layout, one for each request time."""

    def trips_at(times, **columns):
        places = {"origin_lat": 40.75, "origin_lon": -73.99, "destination_lat": 40.78, "destination_lon": -73.96}
        return pd.DataFrame({"request_time": pd.to_datetime(list(times), format="ISO8601"), **places, **columns})

    return trips_at
