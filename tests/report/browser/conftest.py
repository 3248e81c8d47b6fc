import shutil
from pathlib import Path

import numpy as np
import pytest

import esabench
from esabench.cli import main
from tests.helpers import EXAMPLES, write_mission
from tests.report.browser.pages import CHROMIUM, EVENT_ROWS, FALSE_ALARMS, LONG, NAMES, WIDE
from tests.report.examples import copies, latest, series_without_times, spikes

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def visit(browser):
    """Open a page once it is drawn. A script's error, or a request for anything else, fails the test."""
    context, faults = browser.new_context(offline=True, has_touch=True), []

    def open_page(file, place="", width=1280):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(f"{Path(file).absolute().as_uri()}#{place}")
        page.wait_for_selector("section[data-state=drawn]")
        return page

    yield open_page
    context.close()
    assert not faults


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """The page of two phases, of which the later has eleven detectors. The data and the cache are gone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("report"))
        keys = spikes(phases=True)
        network = ["--config-dir", str(EXAMPLES), "max_epochs=2", "max_steps=5"]
        assert main(["benchmark", *keys, *network, "phases=all", "detectors=[hbos,next_row]", "chance=[random]"]) == 0
        for name in NAMES:
            esabench.run("global_std5", *keys, "phase=late", name=name)
        assert main(["benchmark", *copies(2), "detectors=[global_std3,global_std5]", "chance=false"]) == 0
        shutil.rmtree("data")
        assert main(["report"]) == 0
        return Path("results/reports/all/report.html").absolute()


@pytest.fixture(scope="session")
def crowded(tmp_path_factory):
    """The page of 20 entries on 18 events, of which every third is too faint to find, with six false alarms."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("crowded"))
        values = np.random.default_rng(0).uniform(-1, 1, 7000)
        for number, row in enumerate(EVENT_ROWS):
            values[row : row + 4] = 9 if number % 3 else 1
        for row, length in FALSE_ALARMS.items():
            values[row : row + length] = 9
        labels = [
            (f"e{number}", name, row, row + 3) for number, row in enumerate(EVENT_ROWS) for name in (LONG, "b", "c")
        ]
        keys = write_mission(dict.fromkeys([LONG, "b", "c"], values), labels, test_start=1000)
        for name in (LONG, WIDE, *(f"copy{number}" for number in range(17))):
            esabench.run("global_std5", *keys, name=name)
        esabench.run("global_std5", *keys, "threshold=dynamic", name="dynamic")
        assert main(["report"]) == 0
        return Path("results/reports/all/report.html").absolute()


@pytest.fixture(scope="session")
def leaderboard(tmp_path_factory):
    """The page of four series without times, in a copy of its folder. All else is gone."""
    work, copy = tmp_path_factory.mktemp("leaderboard"), tmp_path_factory.mktemp("copy") / "a #1 report"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(work)
        Path("conf/detector").mkdir(parents=True)
        Path(f"conf/detector/{LONG}.yaml").write_text("defaults: [global_std5]")
        keys = ["--config-dir", "conf", *series_without_times(), "chance=false", f"detectors=[global_std3,{LONG}]"]
        assert main(["benchmark", *keys]) == 0
        shutil.copytree(latest().parent, copy)
    shutil.rmtree(work)
    return copy / "report.html"
