"""Nothing is cut off or lost from view: on a phone, in a wide font, in a scrolled table or on paper."""

import shutil
import subprocess

import pytest

from tests.report.browser.pages import IN_CHROMIUM, LONG, shown
from tests.report.test_leaderboard import COLLECTION, write_series

pytestmark = IN_CHROMIUM

# The texts that stick out of the window, or out of any element around them that clips or scrolls.
CUT_OFF = """all => all.filter(each => {
  const range = document.createRange();
  range.selectNodeContents(each);
  const box = range.getBoundingClientRect();
  const around = [document.documentElement, each.closest('.figure'), each.closest('.scroll')].filter(Boolean);
  return box.width && around.map(own => own.getBoundingClientRect()).some(own =>
    box.left < own.left - 1 || box.right > own.right + 1 || box.top < own.top - 1 || box.bottom > own.bottom + 1);
}).map(each => each.textContent)"""


@pytest.mark.parametrize("width", [360, 390, 1280])
def test_no_label_of_a_figure_is_cut_off(visit, crowded, report, width):
    for file in (crowded, report):
        page = visit(file, width=width)
        shown(page, ".scorer").select_option(label=LONG if file == crowded else "hbos")
        page.wait_for_timeout(100)
        page.wait_for_selector("section[data-state=drawn]")
        labels = shown(page, ".figure text")
        assert labels.count() > 60 and labels.evaluate_all(CUT_OFF) == []
        assert shown(page, ".timeline path.ytick").count() == shown(page, ".timeline .ytick text").count()


def test_names_beside_their_rows_get_the_room_that_the_font_needs(visit, report):
    page = visit(report)
    page.add_style_tag(content="body { font-family: monospace }")
    page.set_viewport_size({"width": 1000, "height": 800})
    page.wait_for_function("document.querySelector('.timeline').layout.width < 1000")
    names = shown(page, ".timeline .ytick text")
    assert names.count() > 10 and names.evaluate_all(CUT_OFF) == []
    assert "monospace" in names.first.get_attribute("style")


def test_the_critical_difference_diagram_fits_a_phone(visit, leaderboard):
    page = visit(leaderboard, width=360)
    labels = page.locator("h3:text-is('Critical differences') + *").get_by_text(" (")
    assert labels.count() == 2 and LONG in labels.first.text_content() and labels.evaluate_all(CUT_OFF) == []
    assert all(label.bounding_box()["height"] >= 14 for label in labels.all())
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_means_stay_in_line_and_a_heading_is_not_broken_within_a_word(cli, visit):
    write_series("series/one.csv")
    keys = ["detectors=[global_std5]", "chance=[random]", "seeds=[1,2]", "label=sliding_distance"]
    page = visit(cli("benchmark", *COLLECTION, *keys).page, width=360)
    boxes = """each => {
      const range = document.createRange();
      range.selectNodeContents(each.firstChild);
      return [...range.getClientRects()].map(box => Math.round(box.right));
    }"""
    means = page.locator("[data-table=leaderboard] .scroll td:nth-child(3)").all()
    assert "±" in means[1].text_content() and means[0].evaluate(boxes) == means[1].evaluate(boxes)
    assert len(page.get_by_role("button", name="sliding_distance").evaluate(boxes)) == 1


def test_menus_show_their_whole_choice(visit, crowded):
    page = visit(crowded, width=360)
    shown(page, ".scorer").select_option(label=LONG)
    page.wait_for_url(f"**{LONG}")
    page.wait_for_selector("section[data-state=drawn]")
    for menu in (page.locator("#setting"), shown(page, ".subject"), shown(page, ".scorer")):
        choice = menu.locator("option:checked").text_content()
        label = menu.locator("..").locator("span", has_text=choice)
        assert label.is_visible() and label.evaluate_all(CUT_OFF) == []


@pytest.mark.parametrize(("width", "name"), [(360, "ranking"), (1280, "other_metrics"), (1280, "paper_table")])
def test_a_scrolled_table_keeps_its_row_names_and_headings(visit, crowded, width, name):
    page = visit(crowded, width=width)
    page.set_viewport_size({"width": width, "height": 400})
    box = shown(page, f"[data-table={name}] .scroll")
    row = box.locator("tbody tr").last
    row.locator("td").last.evaluate("cell => cell.scrollIntoView({block: 'end', inline: 'end'})")
    assert box.evaluate("box => box.scrollLeft") > 100
    is_on_top = """cell => {
      const { x, y, width, height } = cell.getBoundingClientRect();
      return cell.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }"""
    for cell in (row.locator("td:not(.n)").first, row.locator("td").last, box.locator("th").last):
        assert cell.evaluate(is_on_top)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_a_close_up_is_printed_on_one_sheet(visit, crowded, paper):
    visit(crowded).pdf(path="printed.pdf", format=paper)
    text = subprocess.run(["pdftotext", "-raw", "printed.pdf", "-"], capture_output=True, text=True).stdout
    (sheet,) = [sheet for sheet in text.split("\f") if "e0, Anomaly" in sheet]
    assert "score of" in sheet and sheet.count(": missed") + sheet.count(": found") == 20
