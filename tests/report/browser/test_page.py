"""The page in headless Chromium."""

import io
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

import esabench
from tests.helpers import ROOT, at, write_mission
from tests.report.browser.pages import IN_CHROMIUM, NAMES, shown, wait_for
from tests.report.examples import HOSTILE, hostile, tables_of

WIDTHS = [360, 768, 1280]
A4_WITHIN_MARGINS = 703

pytestmark = IN_CHROMIUM


def phases_of(report):
    """Return the names of the early and the late setting."""
    return sorted(folder.name for folder in report.with_name("report_tables").glob("mission-*"))


def test_back_and_reload_keep_the_place(visit, report):
    early, late = phases_of(report)
    page = visit(report)
    page.select_option("#setting", early)
    wait_for(page, early)
    shown(page, ".scorer").select_option(label="random")
    wait_for(page, early, "e0,", "random")
    shown(page, ".next").click()
    wait_for(page, early, "e1,", "random")
    assert page.url.endswith(f"#setting={early}&event=e1&scorer=random")
    page.reload()
    wait_for(page, early, "e1,", "random")
    page.go_back()
    wait_for(page, early, "e0,", "random")
    page.go_back()
    page.go_back()
    wait_for(page, late)
    page.select_option("#setting", "leaderboard-folder")
    wait_for(page, "leaderboard-folder")


def test_a_link_names_its_place_or_is_told_that_it_is_gone(visit, report):
    early, late = phases_of(report)
    page = visit(report, f"setting={late}&false_alarm=1&scorer={NAMES[3]}")
    wait_for(page, late, f"{NAMES[3]}, false alarm 1", NAMES[3])
    assert page.locator("#lost").is_hidden() and "d" in shown(page, ".close-up .annotation").all_text_contents()
    lines = shown(page, ".close-up").evaluate("figure => figure.data.filter(each => each.name === 'threshold')")
    assert [line["y"] for line in lines] == [[5, 5]]
    assert "setting “gone”" in visit(report, "setting=gone&event=e1").inner_text("#lost")
    assert "event “e99”" in visit(report, f"setting={early}&event=e99").inner_text("#lost")


@pytest.mark.parametrize("width", WIDTHS)
def test_every_figure_fits_and_an_event_can_be_clicked(visit, report, width):
    page = visit(report, width=width)
    figures = shown(page, ".js-plotly-plot")
    assert [each.get_attribute("class").split()[1] for each in figures.all()] == [
        "intervals",
        "timeline",
        "close-up",
        "over-time",
        "phases",
        "training",
    ]
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert shown(page, ".timeline .nsewdrag").bounding_box()["width"] > 0.55 * width
    mark = shown(page, ".timeline .scatterlayer .trace").first.locator(".point").nth(4)
    mark.hover(force=True)
    page.wait_for_selector(".hovertext")
    mark.click(force=True)
    page.wait_for_url("**event=e4&*")


@pytest.mark.parametrize("width", WIDTHS)
def test_the_timeline_drops_no_alarm(cli, visit, width):
    """Each of 37 alarms lasts one row of 12,000."""
    values = np.arange(13_000) % 2.0
    values[1100:12_900:319] = 99
    esabench.run("global_std5", *write_mission({"a": values}, [("e", "a", 1005, 1006)], test_start=1000))
    area = shown(visit(cli("report").page, width=width), ".timeline .nsewdrag")
    pixels = np.asarray(Image.open(io.BytesIO(area.screenshot())).convert("RGB"), int)
    lower_row = pixels[len(pixels) // 2 :]
    is_orange = (lower_row[..., 0] - lower_row[..., 2] > 50).any(axis=0)
    assert np.count_nonzero(np.diff(is_orange.astype(int), prepend=0) == 1) == 37


def test_print_cuts_nothing_off(visit, report):
    page = visit(report, width=A4_WITHIN_MARGINS)
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    edges = shown(page, ":is(table, .main-svg):visible").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().right)"
    )
    assert len(edges) > 20 and max(edges) <= A4_WITHIN_MARGINS
    printed = shown(page, "[data-table=paper_table] th:visible").all_inner_texts()
    assert {*NAMES, "hbos", "next_row"} <= set(printed) and shown(page, "[data-table=pairs] table:visible").count() == 1


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_a_wide_window_prints_its_figures_whole(visit, report):
    visit(report, width=1920).pdf(path="printed.pdf", format="A4")
    text = subprocess.run(["pdftotext", "-raw", "printed.pdf", "-"], capture_output=True, text=True).stdout
    assert "0.8 1\n" in text and "100%" in text  # The right ends of the first figure's axis and the timeline's scale.


def test_an_event_between_two_rows_does_not_look_found(cli, visit):
    values = np.arange(2000) // 10 % 2.0
    values[1503] = 50
    keys = write_mission({"a": values}, [("e", "a", 1503, 1503)])
    esabench.run("global_std5", *keys, "mission.period=10s", "mission.causal=false")
    figure = shown(visit(cli("report").page), ".close-up")
    assert "global_std5: missed only by the grid" in figure.text_content()
    label, alarm = (figure.locator(f".layer-{side} .shapelayer path").last for side in ("below", "above"))
    assert alarm.bounding_box()["x"] - label.bounding_box()["x"] > 15
    shapes = figure.evaluate("figure => figure.layout.shapes.filter(shape => shape.layer !== 'below')")
    assert [(shape["x0"], shape["fillcolor"]) for shape in shapes] == [(f"{at(1510).replace('T', ' ')}.000", "#9aa5b1")]


def test_names_stay_text(cli, visit):
    hostile()
    page = visit(cli("report").page)
    assert page.title() == "esabench report" and HOSTILE[0] in shown(page, ".intervals").text_content()
    shown(page, ".scorer").select_option(label="=1+1")
    page.wait_for_url("**scorer=%3D1%2B1")
    page.reload()
    wait_for(page, tables_of("mission-all-full").name, "Anomaly", "=1+1")


def test_runs_of_the_first_release_are_drawn(cli, visit):
    shutil.unpack_archive(ROOT / "tests/released/fb84a4c/store.zip")
    page = visit(cli("report").page, f"setting={tables_of('mission-all-full').name}&event=id_3&scorer=global_std5")
    assert "global_std5: found" in shown(page, ".close-up").text_content()
    assert (
        shown(page, ".close-up .shapelayer path").count() > 5 and shown(page, ".training.js-plotly-plot").count() == 3
    )
