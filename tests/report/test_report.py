"""Whole reports: their files, their text, and the edge cases that must still give one."""

import csv
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import matplotlib
import numpy as np
import pytest

from tests.pooling.towns import day_of, random_day, street
from zoo.data.dataset import Dataset
from zoo.evaluation.outputs import compare_into
from zoo.evaluation.report import page
from zoo.evaluation.report.opening import Opening
from zoo.rules.hailing import HighestPrice
from zoo.rules.pooling import Myopic, Nearest
from zoo.sim.hailing.policy import DECLINE, FirstCome, HailingPolicy
from zoo.sim.scenarios import load_scenario

CITY = street()
SUMMARY = {"city": "<i>town</i>", "nodes": 12, "travel_error": None, "days": {}, "orders": {}, "notes": ["a < b"]}
HAILING = load_scenario("hailing", resolution=9, vehicles=12, period_min=60)
DAY = random_day(np.random.default_rng(0), CITY, 600, 0, 1440)
NAMES = ["<b>x</b>", r"_$\bad{$", "=1+1", "007"]
FIGURES = ["demand", "gains", "learning", "service", "value", "waits"]


class Eastward(HailingPolicy):
    def score(self, observation, rng):
        return observation.destination * 1.0


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text.strip())


def read_page(folder):
    return Page((folder / "report.html").read_text(encoding="utf-8"))


def run(out, policies, scenario=HAILING, day=DAY, seeds=(0,)):
    return compare_into(out, policies, scenario, Dataset(CITY, [], [], [day], SUMMARY), seeds)


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    (out / "metrics.csv").write_text("epoch,seconds,train/loss,validation/gain\n1,30,2.0,\n2,90,1.0,0.1\n")
    (out / "model").mkdir()
    (out / "model" / "model.json").write_text('{"validation": {"epoch": 2, "gain": 0.1}}')
    policies = dict(zip(NAMES, [Eastward(), HighestPrice(), HighestPrice(), FirstCome()], strict=True))
    with matplotlib.rc_context({"text.usetex": True}):  # a user's own settings play no part
        return out, run(out, policies | {"first_come": FirstCome()}, seeds=(0, 1, 2))


def test_every_figure_is_saved_twice_and_the_results_come_last(full):
    out, _ = full
    files = sorted((out / "figures").iterdir())
    assert [file.name for file in files] == [f"{name}.{suffix}" for name in FIGURES for suffix in ("pdf", "png")]
    assert all(b"/FontFile2" in file.read_bytes() and b"/Type3" not in file.read_bytes() for file in files[::2])
    assert (out / "results.json").stat().st_mtime_ns == max(x.stat().st_mtime_ns for x in out.rglob("*.*"))


def test_the_page_refers_to_nothing_outside_itself(full):
    parsed = read_page(full[0])
    links = [own[key] for _, own in parsed.tags for key in ("src", "href", "srcset", "data", "action") if key in own]
    assert len(links) == len(FIGURES) + 1 and all(link.startswith("data:") for link in links)
    assert "script" not in dict(parsed.tags)
    assert not any("url(" in text or "@import" in text for text in parsed.texts)


def test_names_stay_text_on_the_page(full):
    parsed = read_page(full[0])
    assert set(NAMES) | {"<i>town</i>, 12 nodes", "a < b"} <= set(parsed.texts)
    assert not {"b", "i"} & set(dict(parsed.tags))


def test_the_page_shows_means_with_their_intervals_and_the_kept_epoch(full):
    texts, income = read_page(full[0]).texts, full[1].policies["<b>x</b>"]["income"]
    row = [text for text in texts[texts.index("<b>x</b>") :] if text]
    assert row[1:3] == [f"{income['mean']:,.0f}", f"± {(income['high'] - income['low']) / 2:,.0f}"]
    assert any("2 epochs in 1.5 minutes" in text and "epoch 2," in text for text in texts)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_requests_nothing_and_shows_names_as_text(full, tmp_path):
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --dump-dom --enable-logging=stderr"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path}", (full[0] / "report.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    assert "&lt;b&gt;x&lt;/b&gt;" in shown.stdout and "<b>" not in shown.stdout
    # The page forbids every request, so any attempt is logged as a violation.
    assert "default-src 'none'" in shown.stdout and "Content Security Policy" not in shown.stderr


def test_the_csv_holds_the_results_and_no_formula(full):
    out, results = full
    with (out / "results.csv").open(encoding="utf-8", newline="") as file:
        rows = {row["policy"]: row for row in csv.DictReader(file)}
    assert set(rows) == {"<b>x</b>", r"_$\bad{$", "'=1+1", "'007", "first_come"}
    written = [float(rows["'=1+1"][f"gain{suffix}"]) for suffix in ("", "_low", "_high")]
    assert written == list(results.policies["=1+1"]["gain"].values())


def test_fifteen_policies_are_all_ranked_and_the_best_are_named_in_legends(tmp_path, plots):
    rules = {f"_rule {number}": HighestPrice() for number in range(13)}
    run(tmp_path, rules | {"runs/" + 60 * "long/" + "model": FirstCome(), "first_come": FirstCome()})
    gains = plots["gains"].figure
    assert len(gains.axes[0].get_yticklabels()) == 15
    assert min(text.get_window_extent().x0 for text in gains.axes[0].get_yticklabels()) > 0
    legend = [text.get_text() for text in plots["service"].figure.legends[0].texts]
    assert legend == [*list(rules)[:6], "first_come", "8 others"]


def test_one_policy_that_serves_nobody_in_one_episode(tmp_path, plots):
    class Idle(Myopic):
        def score(self, observation, rng):
            return np.zeros(len(observation.pairs))

    results = run(tmp_path, {"idle": Idle()}, load_scenario("pooling", vehicles=3))
    assert results.policies["idle"]["pickup_min"]["mean"] is None
    texts = read_page(tmp_path).texts
    assert "No order was served." in texts and "\N{EN DASH}" in texts
    assert not any("nan" in text.split() or "None" in text or "±" in text for text in texts)
    assert {name for name, plot in plots.items() if plot.figure} == {"status", "service", "demand"}


def test_windows_without_orders(tmp_path, plots):
    scenario = load_scenario("pooling", vehicles=3, start_minute=180, span_minutes=30)
    run(tmp_path, {"myopic": Myopic(), "nearest": Nearest()}, scenario, day_of([600], [0], [1]))
    assert "There were no orders between 03:00 and 03:30." in read_page(tmp_path).texts


def test_the_service_chart_of_a_window_that_midnight_cuts_short(tmp_path, plots):
    # A stored model may hold such a window, though nobody can choose one now.
    scenario = replace(load_scenario("pooling", vehicles=1, capacity=1), start_minute=1432, span_minutes=60)
    # The one vehicle takes the first order, and is still driving it when the second expires.
    run(tmp_path, {"nearest": Nearest()}, scenario, day_of([1432.5, 1434.5], [5, 0], [11, 1]), seeds=(0, 1))
    demand, served = plots["service"].figure.axes
    assert demand.get_xlim() == (1432, 1440)
    assert demand.patches[0].get_data().values.tolist() == [60, 0, 60, 0, 0, 0, 0, 0]
    np.testing.assert_equal(served.lines[0].get_ydata()[:3], [1, np.nan, 0])


def test_maps_show_orders_a_day_and_the_share_lost(tmp_path, plots):
    class OnlyFromZero(HailingPolicy):
        def score(self, observation, rng):
            return np.where(observation.origin == 0, 1.0, DECLINE)

    day = day_of(np.arange(53), [0] * 30 + [1] * 20 + [2] * 3, [0] * 53)
    run(tmp_path, {"mine": OnlyFromZero()}, replace(HAILING, vehicles=2000), day, seeds=(0, 1))
    demand, lost = (axes.collections[0].get_array() for axes in plots["demand"].figure.axes[::2])
    assert demand.tolist() == [3, 20, 30] and lost.tolist() == [0, 1]


def test_a_policy_that_fails_on_probe_orders_still_gets_its_report(tmp_path, plots):
    class Strict(HighestPrice):
        def score(self, observation, rng):
            assert len(set(observation.price)) == len(observation.price), "copies"
            return observation.price

    run(tmp_path, {"strict": Strict()})
    assert "strict could not score the made-up orders" in plots["value"].caption


def test_results_survive_a_report_that_fails(tmp_path, plots):
    (tmp_path / "report.html").mkdir()
    with pytest.raises(OSError):
        run(tmp_path, {"first_come": FirstCome()})
    assert "first_come" in json.loads((tmp_path / "results.json").read_text())["policies"]


def test_a_logged_fleet_is_shown_beside_the_simulated_one(full, tmp_path):
    figures = {"vehicles": 1200.0, "orders_served": 300.0, "occupancy": 0.5}
    fleet = {"logged": figures, "simulated": {"<b>x</b>": figures | {"occupancy": 0.25}}}
    page.write_page(tmp_path, replace(full[1], fleet=fleet), Opening("", "", "a day", "<b>x</b>", []), [], None, [])
    texts = [text for text in read_page(tmp_path).texts if text]
    expected = ["logged", "1,200", "300", "50.0%", "simulated, <b>x</b>", "1,200", "300", "25.0%"]
    assert texts[texts.index("logged") :][:8] == expected


def test_a_report_on_rules_imports_no_torch(tmp_path):
    script = (
        "import sys, zoo; zoo.evaluate(['highest_price'], 'hailing', episodes=1, out=sys.argv[1]);"
        "print('torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "False" and (tmp_path / "report.html").exists()
