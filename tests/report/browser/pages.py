"""What the tests in Chromium share."""

import shutil

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
IN_CHROMIUM = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")]
NAMES = [f"a_detector_with_a_long_name_{letter}" for letter in "abcdefghi"]
LONG, WIDE = "an_ablation_of_ours_without_attention_and_with_a_window_of_512_rows", "WWWWMMMMWWWWMMMM"
EVENT_ROWS = range(1600, 4300, 150)
FALSE_ALARMS = {4440: 30, 4900: 25, 5300: 20, 5700: 15, 6100: 10, 1450: 5}
"""The first row of each of the crowded mission's false alarms, and its length."""


def shown(page, part):
    return page.locator(f"section:not([hidden]) {part}")


def wait_for(page, setting, subject=None, scorer=None):
    """Wait until the controls and the close-up show this place."""
    page.wait_for_selector(f"section[data-name={setting}][data-state=drawn]:not([hidden])")
    assert page.locator("#setting").input_value() == setting
    if subject:
        shown(page, f".shown:has-text('{subject}')").wait_for(state="attached")
        shown(page, f".close-up .annotation:has-text('score of {scorer}')").wait_for()
        assert subject in shown(page, ".subject").input_value()


def is_in_view(page, locator):
    """Whether an element's top lies between the header and the foot of the window."""
    return page.locator("header").bounding_box()["height"] - 1 <= locator.bounding_box()["y"] < 700
