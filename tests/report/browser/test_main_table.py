"""The page that sets several collections side by side."""

from pathlib import Path

import pytest

from esabench.cli import main
from tests.report.browser.pages import IN_CHROMIUM, shown, wait_for
from tests.report.test_leaderboard import write_series

pytestmark = IN_CHROMIUM
SHORT, WIDE = ["nasa", "nab", "skab"], ["the_first_wide_collection", "the_other_wide_collection"]


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """The folder with `short.html`, of three collections, and `all.html`, which is too wide for a sheet."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("collections"))
        keys = ["collection=folder", "collection.workers=1", "detectors=[global_std5]", "chance=[random]"]
        for number, name in enumerate([*SHORT, *WIDE]):
            write_series(f"{name}/one.csv", false_alarms=[500 + number])
            assert main(["benchmark", *keys, "seeds=[1,2]", f"collection.path={name}", f"collection.name={name}"]) == 0
        for page, names in {"short": SHORT, "all": [*SHORT, *WIDE]}.items():
            assert main(["report", f"collections=[{','.join(names)}]", f"out={page}.html"]) == 0
        return Path.cwd()


def printed_parts(page):
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    return shown(page, "table:visible").all()


def test_it_leads_to_each_leaderboard(visit, pages):
    page = visit(pages / "short.html")
    page.get_by_role("link", name="nab", exact=True).click()
    wait_for(page, "leaderboard-nab")


@pytest.mark.parametrize("width", [360, 1280])
def test_three_collections_are_printed_in_one_piece(visit, pages, width):
    page = visit(pages / "short.html", width=width)
    (table,) = printed_parts(page)
    assert table.locator("th").count() == 9
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert shown(page, "table").count() == 1


def test_each_printed_part_has_whole_collections_and_the_marks(visit, pages):
    parts, collections = printed_parts(visit(pages / "all.html", width=690)), []
    for part in parts:
        headings = part.locator("th").all_inner_texts()
        own = [name for name in [*SHORT, *WIDE] if f"{name} event F" in headings]
        assert headings[0] == "detector" and all(f"{name} VUS PR" in headings for name in own)
        mark = part.get_by_text("random").evaluate("name => getComputedStyle(name, '::after').content")
        assert mark == '"chance"' and part.bounding_box()["width"] <= 690
        collections += own
    assert len(parts) > 1 and collections == [*SHORT, *WIDE]


def test_a_shadow_shows_only_while_the_table_goes_on(visit, pages):
    shadow = "getComputedStyle(document.querySelector('.scroll')).boxShadow"
    assert visit(pages / "short.html").evaluate(shadow) == "none"
    page = visit(pages / "short.html", width=360)
    page.wait_for_function(f"{shadow}.includes(' 8px')")
    shown(page, ".scroll").evaluate("box => box.scrollTo(box.scrollWidth, 0)")
    page.wait_for_function(f"{shadow} === 'none' || {shadow}.includes('0px 0px 0px 0px')")
