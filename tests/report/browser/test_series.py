"""A leaderboard's series, from a copy of the report's folder alone."""

import shutil

from tests.helpers import scoring
from tests.report.browser.pages import IN_CHROMIUM, LONG, is_in_view, shown
from tests.report.examples import series_without_times

pytestmark = IN_CHROMIUM


def names(page):
    return [name[4:-4] for name in shown(page, ".series-list .scroll td.name").all_inner_texts()]


def open_series(page, link):
    link.click()
    page.wait_for_selector("#series[data-state=drawn]")


def test_the_list_starts_with_the_worst_and_can_be_sorted_and_filtered(visit, leaderboard):
    page = visit(leaderboard)
    assert names(page) == ["faint", "noisy", "clear", "calm"] and page.evaluate("typeof Plotly") == "undefined"
    first = shown(page, ".series-list .scroll tbody tr").first.locator("td").all_inner_texts()
    assert first == ["one/faint.csv", "1", "0.498", "0.996 (1; 0)", "0.000 (0; 0)"]
    page.get_by_role("button", name="global_std3").click()
    assert names(page) == ["noisy", "faint", "clear", "calm"]
    page.get_by_role("button", name="series").click()
    page.get_by_role("button", name="series").click()
    assert names(page) == ["noisy", "calm", "faint", "clear"]
    page.get_by_role("searchbox").fill("ONE ai")
    assert names(page) == ["faint"] and shown(page, ".count").inner_text() == "1 of 4 series"


def test_a_click_shows_why_a_series_went_wrong_and_there_is_a_way_back(visit, leaderboard):
    page = visit(leaderboard)
    open_series(page, page.get_by_role("link", name="0.000 (0; 0)"))
    assert page.url.endswith(f"#setting=leaderboard-folder&series=one%2Ffaint.csv&scorer={LONG}")
    figure = shown(page, ".close-up")
    assert is_in_view(page, figure) and f"{LONG}: 0 of 1 found, 0 false" in figure.text_content()
    _, highest, score, threshold, _ = figure.evaluate("figure => figure.data.map(each => each.y)")
    assert round(max(highest), 2) == round(max(score), 2) == 4 and threshold == [5, 5]
    assert figure.evaluate("figure => figure.layout.shapes.map(({x0, x1}) => [x0, x1])")[0] == [100, 104]
    assert "from row 0 to row 199" in shown(page, ".scored").inner_text() and "2018" not in page.inner_text("#series")

    open_series(page, shown(page, ".next"))
    page.wait_for_url("**event=id_1*")
    page.reload()
    page.wait_for_selector("#series[data-state=drawn]")
    assert shown(page, ".subject").input_value().startswith("MISSED: id_1, Anomaly, row 100;")
    shown(page, ".after").click()
    shown(page, ".close-up:has-text('1 of 1 found, 1 false')").wait_for()
    assert shown(page, "h2").inner_text() == "two/noisy.csv (two)"
    shown(page, ".back").click()
    page.wait_for_selector("section[data-series][data-state=drawn]")
    assert is_in_view(page, shown(page, ".series-list"))


def test_a_series_that_is_unknown_or_has_lost_its_file_is_named(visit, leaderboard):
    assert "series “gone”" in visit(leaderboard, "setting=leaderboard-folder&series=gone").inner_text("#lost")
    page = visit(shutil.copy(leaderboard, "."), "setting=leaderboard-folder&series=two/calm.csv")
    assert (
        "its file report_series/leaderboard-folder/two_calm_csv" in page.inner_text("#lost") and len(names(page)) == 4
    )


def test_the_list_is_printed_as_it_is_filtered(visit, leaderboard):
    page = visit(leaderboard)
    page.get_by_role("searchbox").fill("two")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert shown(page, ".series-list td.name:visible").all_inner_texts() == ["two/noisy.csv", "two/calm.csv"]


def test_a_long_list_shows_more_on_request(visit, leaderboard):
    page = visit(leaderboard)
    page.evaluate("Object.assign(shown.list, { most: 2 }).show()")
    assert names(page) == ["faint", "noisy"]
    page.get_by_role("button", name="Show all").click()
    assert len(names(page)) == 4 and shown(page, ".more").is_hidden()


def test_a_series_on_which_every_entry_failed_comes_first_and_says_why(cli, visit):
    picky = scoring("picky", "test.column('volt') * (1 // int(test.column('volt').max() > 1))")
    keys = [*series_without_times(), "collection.series=[two/*]", *picky, "detector=picky", "chance=false"]
    page = visit(cli("benchmark", *keys).page)
    assert names(page) == ["calm", "noisy"] and page.get_by_role("link", name="failed").count() == 0
    open_series(page, page.get_by_role("link", name="two/calm.csv"))
    assert "ZeroDivisionError" in shown(page, ".notes").inner_text() and shown(page, ".close-up").is_hidden()
    shown(page, ".after").click()
    shown(page, ".close-up:has-text('score of picky')").wait_for()
