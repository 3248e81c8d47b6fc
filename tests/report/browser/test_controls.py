"""Choosing what the page shows: menus, clicks, taps and links."""

from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest

import esabench
from tests.helpers import write_mission
from tests.report.browser.pages import EVENT_ROWS, IN_CHROMIUM, LONG, is_in_view, shown, wait_for

pytestmark = IN_CHROMIUM


def place(page):
    return dict(parse_qsl(urlsplit(page.url).fragment))


def settled(page):
    page.wait_for_timeout(100)
    page.wait_for_selector("section[data-state=drawn]:not([hidden])")


def point_at(page, data_row, label=None):
    """Scroll to the crowded timeline, and return the pixel of a row of data on an entry's line, or the events'."""
    area = shown(page, ".timeline .nsewdrag")
    labels = ["events", *shown(page, ".scorer option").all_text_contents()]
    bottom, top = shown(page, ".timeline").evaluate("figure => figure.layout.yaxis.range")
    down = (labels.index(label or "events") - top) / (bottom - top) * area.bounding_box()["height"]
    page.evaluate("by => scrollBy(0, by)", area.bounding_box()["y"] + down - 400)
    box = area.bounding_box()
    return box["x"] + box["width"] * (data_row - 1000) / 6000, box["y"] + down


def test_reset_axes_returns_to_the_close_up_that_is_shown(visit, report):
    page = visit(report)
    figure = shown(page, ".close-up")
    shown(page, ".next").click()
    wait_for(page, page.locator("#setting").input_value(), "e1,", "")
    span = figure.evaluate("figure => figure.layout.xaxis.range")
    figure.scroll_into_view_if_needed()
    box = figure.locator(".nsewdrag").first.bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + 300, box["y"] + 40, steps=3)
    page.mouse.up()
    assert figure.evaluate("figure => figure.layout.xaxis.range") != span
    figure.locator("[data-title='Reset axes']").click()
    assert [end[:19] for end in figure.evaluate("figure => figure.layout.xaxis.range")] == [end[:19] for end in span]


def test_a_tap_opens_the_event_under_it_once(visit, crowded):
    page = visit(crowded, width=360)
    page.evaluate("window.moves = 0; addEventListener('hashchange', () => moves++)")
    opened = []
    for number in (9, 2, 17, 3, 8, 12):
        x, y = point_at(page, EVENT_ROWS[number])
        page.touchscreen.tap(x + 3, y)  # The marks lie 8 pixels apart, and a finger is never exact.
        settled(page)
        opened.append(place(page)["event"])
    assert opened == ["e9", "e2", "e17", "e3", "e8", "e12"] and page.evaluate("moves") == 6
    assert is_in_view(page, shown(page, ".close-up"))


def test_a_click_on_a_false_alarm_opens_it_and_no_event(visit, crowded):
    page = visit(crowded, width=700)
    longest, shortest, found = 4450, 1452, EVENT_ROWS[4]
    page.mouse.click(*point_at(page, longest, "copy1"))
    settled(page)
    assert place(page).items() > {"false_alarm": "1", "scorer": "copy1"}.items()
    page = visit(crowded, width=700)
    page.mouse.click(*point_at(page, shortest, "copy2"))  # Only the five longest have close-ups.
    settled(page)
    assert place(page).items() > {"span": "all", "scorer": "copy2"}.items() and shown(page, ".no-close-up").is_visible()
    first, last = shown(page, ".close-up").evaluate("figure => figure.layout.xaxis.range")
    assert "2020-01-01 00:21" < first < "2020-01-01 00:24:10" < last < "2020-01-01 00:28"
    page.mouse.click(*point_at(page, found, "copy3"))
    settled(page)
    assert place(page).items() > {"event": "e4", "scorer": "copy3"}.items() and shown(page, ".no-close-up").is_hidden()


def test_the_menu_marks_what_the_scorer_missed(visit, crowded):
    page = visit(crowded)
    shown(page, ".scorer").select_option(label=LONG)
    settled(page)
    missed = [text for text in shown(page, ".subject option").all_text_contents() if text.startswith("MISSED: ")]
    assert [text.split()[1] for text in missed] == [f"e{number}," for number in range(0, 18, 3)]


def test_chance_is_not_counted_among_an_events_finders(visit, report):
    assert shown(visit(report), ".subject").input_value().endswith(" of 11 detectors found it")


def test_no_two_lines_over_time_look_alike(visit, crowded):
    looks = "figure => figure.data.filter(each => !each.yaxis).map(each => each.marker.color + each.line?.dash)"
    assert len(set(shown(visit(crowded), ".over-time").evaluate(looks))) == 20


def test_false_alarms_over_time_have_a_scale_however_steady_they_are(visit, cli):
    values = np.random.default_rng(0).uniform(-1, 1, 3000)
    values[1010::45] = 9
    esabench.run("global_std5", *write_mission({"a": values}, [("e", "a", 1505, 1506)], test_start=1000))
    cli("report")
    page = visit(Path("results/reports/all/report.html").absolute())
    assert shown(page, ".over-time .y2tick text").all_text_contents() == ["0", "1", "10"]


def test_the_dynamic_threshold_is_drawn(visit, crowded):
    page = visit(crowded)
    shown(page, ".scorer").select_option(label="dynamic")
    shown(page, ".subject").select_option(index=17)
    settled(page)
    figure = shown(page, ".close-up")
    levels, *_ = figure.evaluate("figure => figure.data.filter(each => each.name === 'threshold').map(each => each.y)")
    assert None not in levels and len(set(levels)) > 1 and "its smoothed error on" in figure.text_content()


@pytest.mark.parametrize("width", [360, 1280])
def test_another_setting_opens_at_the_same_part(visit, report, width):
    page = visit(report, width=width)
    heading = shown(page, "h3:text-is('Over time')")
    heading.evaluate("heading => scrollBy(0, heading.getBoundingClientRect().top - 100)")
    settled(page)
    page.select_option("#setting", index=1)
    settled(page)
    assert is_in_view(page, heading) and heading.bounding_box()["y"] < 120
    page.select_option("#setting", "leaderboard-folder")
    settled(page)
    assert page.evaluate("scrollY") == 0
    page.go_back()
    settled(page)
    assert is_in_view(page, heading)


def test_a_link_to_an_event_opens_at_its_close_up_and_a_plain_one_at_the_top(visit, report):
    page = visit(report)
    setting = page.locator("#setting").input_value()
    assert visit(report, urlsplit(page.url).fragment).evaluate("scrollY") == 0
    linked = visit(report, f"setting={setting}&event=e7")
    assert is_in_view(linked, shown(linked, ".close-up"))
    page.evaluate("place => location.hash = place", f"setting={setting}&event=e3")
    settled(page)
    assert is_in_view(page, shown(page, ".close-up"))


def test_columns_are_explained_in_sight(visit, report):
    for setting, terms in (
        ("", {"alarming", "timing"}),
        ("setting=leaderboard-folder", {"mean rank", "win rate", "timing"}),
    ):
        assert terms <= set(shown(visit(report, setting), ".term:visible b").all_inner_texts())
