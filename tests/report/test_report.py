import html
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.ranking.standings import standings
from esabench.report import page
from esabench.report.figures import series as figures
from tests.helpers import EXAMPLES, mini, waves, write_mission

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
HOSTILE = ["<script>document.title='harm'</script>", "=1+1", "../x", "a_b%c"]


def in_browser():
    """The page's elements once its scripts have run, with no network, and without the scripts' own text."""
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    options += ["--host-resolver-rules=MAP * ~NOTFOUND", "--virtual-time-budget=60000", "--user-data-dir=browser"]
    address = Path("results/report.html").absolute().as_uri()
    dom = subprocess.run([CHROMIUM, *options, address], capture_output=True, text=True, timeout=120).stdout
    return dom[: dom.index("</footer>")]


@needs_chromium
def test_the_page_draws_every_figure(cli):
    phases = "+mission.phases={early:[2006-12-30,2006-12-31],late:[2006-12-31,2007-01-01]}"
    keys = [*mini()[:4], phases, "phases=all", "--config-dir", EXAMPLES, "max_epochs=2", "max_steps=5"]
    assert cli("benchmark", *keys, "detectors=[hbos,next_row]", "chance=[random]").code == 0
    shutil.rmtree("data")
    assert cli("report").code == 0
    dom = in_browser()
    assert 'data-state="drawn"' in dom and "Simulated data" not in dom
    assert re.findall(r'class="(?:figure )?([\w-]*) ?js-plotly-plot"', dom) == [
        "intervals",
        "timeline",
        "close-up",
        "phases",
        "",
    ]


@pytest.fixture
def hostile(cli):
    values = waves(600)[:, [0, 1, 2, 0]]
    values[400:410] = 9
    keys = write_mission(dict(zip(HOSTILE, values.T)), [(name, name, 400, 409) for name in HOSTILE])
    Path("mission/simulated.json").write_text("{}")
    for name in HOSTILE:
        esabench.run("global_std5", *keys, name=name)
    assert all(name in cli("report").out for name in HOSTILE)


def test_names_stay_text_in_every_file(hostile):
    assert sorted(map(str, Path().iterdir())) == ["data", "mission", "results"] and not list(Path().rglob("x"))
    text, tables = Path("results/report.html").read_text("utf-8"), Path("results/report_tables")
    assert HOSTILE[0] not in text and HOSTILE[0] in html.unescape(text) and "Simulated data" in text
    for file in tables.glob("*.csv"):
        cells = pd.read_csv(file, header=None, dtype="str").stack().dropna()
        assert not cells.str.startswith("=").any() and cells.str.contains("simulated").any(), file
    assert set(pd.read_csv(tables / "ranking.csv")["detector"]) == {*HOSTILE, "'=1+1"} - {"=1+1"}
    latex, markdown = (tables / "channels.tex").read_text(), (tables / "channels.md").read_text()
    assert r"a\_b\%c" in latex and "<" not in latex and r"\<script\>" in markdown


@needs_chromium
def test_names_stay_text_in_the_browser(hostile):
    dom = in_browser()
    assert 'data-state="drawn"' in dom and "<title>esabench report</title>" in dom
    assert re.search(r"<text[^>]*>&lt;script&gt;document.title", re.sub(r'"[^"]*"', "", dom))


def test_the_tables_hold_the_runs_figures(cli):
    cli("benchmark", *mini(), "detectors=[global_std3,hbos]", "chance=false")
    frame, ranking = esabench.results(), pd.read_csv("results/report_tables/ranking.csv")
    assert list(ranking["detector"]) == list(frame["detector"]) and list(frame["rank"]) == [1, 2]
    assert list(ranking["event F"]) == list(frame["event_f"].round(3))
    assert f"{frame['event_f'][0]:.3f}" in Path("results/report_tables/paper_table.tex").read_text()
    assert not Path("results/report_tables/beside_the_paper.csv").exists()
    assert cli("report", "detector=hbso").refused("'hbos'")


def test_a_spike_survives_and_close_ups_yield_to_the_size_limit(cli, monkeypatch):
    values = np.zeros(20_000)
    values[15_001] = 7
    run = esabench.run("global_std5", *write_mission({"a": values}, [("e", "a", 12_000, 18_000)]))
    band = figures.close_ups(standings([run])[0])[0]["channels"][0]["band"]
    assert len(band["levels"]) <= 320 and band["low"] + band["step"] * max(band["levels"]) == pytest.approx(7)
    monkeypatch.setattr(page, "BYTES_FOR_CLOSE_UPS", 10)
    assert cli("report").code == 0 and "Left out to keep the page small" in Path("results/report.html").read_text()
