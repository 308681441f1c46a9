"""The figures for operations and the replay, on a street day that can be worked by hand."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageColor

import zoo
from tests.pooling.towns import day_of, street
from tests.report.test_report import HAILING, SUMMARY, Eastward, read_page
from zoo.city.drivers import Shifts
from zoo.cli.main import main
from zoo.data.dataset import Dataset
from zoo.evaluation.outputs import compare_into
from zoo.evaluation.report import replay
from zoo.evaluation.report.basemap import Basemap
from zoo.evaluation.report.canvas import STATE_COLOURS
from zoo.evaluation.report.places import places_within
from zoo.sim.pooling.policy import Nearest

CITY = street()  # 2 minutes a hop, and 1 to board
SCENARIO = zoo.load_scenario("street", minutes=60, idle="park", km_cost=0.1)


class SendsAhead(zoo.StreetPolicy):
    def score(self, observation, rng):
        return np.ones(len(observation.pairs))

    def moves(self, observation, assignment, rng):
        return zoo.Moves(np.array([1]), np.array([11])) if observation.minute == 1 else None


def logged_day():
    """Two cabs stand at nodes 0 and 3. The second order, at node 11, is out of their reach unless one is sent ahead."""
    day, cabs, pickup_min = day_of([0.5, 29.5], [0, 11], [2, 10]), np.arange(2), np.array([1.0, 30])
    times = np.zeros(2), np.full(2, 60.0), np.array([0, 3])
    return replace(day, shifts=Shifts(np.array(["a", "b"]), cabs, *times, cabs, pickup_min, pickup_min + 6, 1.0, 1.0))


def colours_in(picture, box):
    return {colour for _, colour in picture.convert("RGB").crop(box).getcolors()}


def test_status_waits_moves_and_the_replay_of_a_day_worked_by_hand(tmp_path, plots, monkeypatch):
    monkeypatch.setattr(replay, "FRAMES", 6)  # one every 10 minutes
    policies, dataset = {"<i>ahead": SendsAhead(), "nearest": Nearest()}, Dataset(CITY, [], [], [logged_day()], SUMMARY)
    compare_into(tmp_path, policies, SCENARIO, dataset, [0], animate=True)

    # Of 120 minutes on shift, the logged rides took 12; the simulated ones 5 and 3, and the move 16.
    assert "The logged fleet had a rider for 10% of its time." in plots["status"].caption
    assert "Under <i>ahead: 7% with a rider, 1% fetching, 13% moving empty, 79% idle." in plots["status"].caption
    assert [line.get_ydata()[-1] for line in plots["waits"].figure.axes[0].lines] == [1, 0.5]
    assert "1 under <i>ahead and 0 under nearest" in plots["moves"].caption
    (arrow,) = [text for text in plots["moves"].figure.axes[0].texts if not text.get_text()]
    np.testing.assert_allclose([arrow.xyann, arrow.xy], CITY.grid.xy_km[[3, 11]])

    moving, lost = ImageColor.getrgb(STATE_COLOURS[2]), ImageColor.getrgb(replay.LOST)
    with Image.open(tmp_path / "replay.gif") as film:
        middle, seen = film.width // 2, []
        for frame in range(film.n_frames):
            film.seek(frame)
            maps = [colours_in(film, (left, 120, left + middle, film.height - 70)) for left in (0, middle)]
            seen.append([{moving, lost} & own for own in maps])
    # The baseline stands on the left.
    assert seen == [[set(), set()], [set(), {moving}], [set(), set()], [{lost}, set()], [set(), set()], [set(), set()]]
    page = read_page(tmp_path)
    assert "i" not in dict(page.tags) and any(own.get("src", "").startswith("data:image/gif") for _, own in page.tags)


def test_a_value_map_is_blank_where_few_trips_were_and_cells_have_a_replay(tmp_path, plots, monkeypatch):
    monkeypatch.setattr(replay, "FRAMES", 2)
    day = day_of(np.arange(42) * 30, [0, 1] * 21, [2] * 40 + [3] * 2)
    compare_into(tmp_path, {"east": Eastward()}, HAILING, Dataset(CITY, [], [], [day], SUMMARY), [0], animate=True)
    # Each of the 12 cells scores its own number, and the median is 5.5.
    assert plots["value"].figure.axes[0].collections[0].get_array().tolist() == [-5.5, -4.5, -3.5]
    assert "“east” was played alone, so nothing won" in read_page(tmp_path).texts and (tmp_path / "replay.gif").exists()


def test_the_command_writes_a_replay_and_python_needs_a_folder_for_it(tmp_path, plots, monkeypatch):
    monkeypatch.setattr(replay, "FRAMES", 2)
    small = ["scenario=pooling", "scenario.vehicles=20", "scenario.minutes=2", "scenario.span_minutes=2", "episodes=1"]
    assert main(["eval", "policies=[nearest]", *small, "animate=true", f"out={tmp_path}"]) == 0
    assert (tmp_path / "replay.gif").exists()
    with pytest.raises(zoo.ZooError, match="give out"):
        zoo.evaluate(["nearest"], animate=True)


def test_a_replay_ends_with_its_window(tmp_path, plots, monkeypatch):
    monkeypatch.setattr(replay, "FRAMES", 2)
    shown, fleet = [], replay.ReplayedFleet
    monkeypatch.setattr(replay, "ReplayedFleet", lambda *given: shown.append(given[-1].tolist()) or fleet(*given))
    scenario = zoo.load_scenario("pooling", vehicles=2, thin=False, start_minute=0, minutes=10, span_minutes=90)
    day = day_of([0.5, 10.5, 11, 85], [0] * 4, [2] * 4)
    compare_into(tmp_path, {"nearest": Nearest()}, scenario, Dataset(CITY, [], [], [day], SUMMARY), [0], animate=True)
    assert shown == [[10, 15]]


def test_hours_without_an_order_get_a_report(tmp_path, plots):
    dataset = Dataset(CITY, [], [], [day_of([600.5], [0], [2])], SUMMARY)
    compare_into(tmp_path, {"nearest": Nearest()}, replace(SCENARIO, vehicles=2), dataset, [0])
    assert plots["service"].caption == "There were no orders between 00:00 and 01:00."
    assert "100% idle" in plots["status"].caption


def test_maps_know_the_places_of_any_city():
    assert "Vienna" in places_within(CITY.grid, np.full(2, -5), np.full(2, 5)).name
    manhattan = zoo.load_city("manhattan").grid
    places = places_within(manhattan, np.full(2, -25), np.full(2, 25))
    where = dict(zip(places.name, places.xy_km, strict=True))
    # From Midtown, the airport lies some 17 km east and 13 km south.
    assert where["JFK airport"] - where["Midtown"] == pytest.approx([17, -13], abs=1)


def test_only_exact_positions_draw_streets():
    centres = np.repeat(CITY.grid.lat_lon, 200, axis=0)
    spread = centres + np.random.default_rng(0).normal(0, 0.001, centres.shape)
    captions = [Basemap(CITY, np.ones(12, int), points, 0.3).caption for points in (centres, spread)]
    assert ["positions from the data" in caption for caption in captions] == [False, True]
