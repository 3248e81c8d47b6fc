"""Small missions for the report's tests."""

import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd

import esabench
from tests.helpers import at, waves, write_mission

HOSTILE = ["<script>document.title='harm'</script>", "=1+1", "../x", "a_b%c", "$\\input{x}$ é ж 温 --"]
FIRST_TEST_ROW = 600


def spikes(events=12, phases=False):
    """Write a mission whose events are spikes on `a`, alternately of 4 and 9 deviations, and return its keys.

    One more spike, on `d`, has no label.
    """
    values = np.random.default_rng(0).uniform(-1, 1, (4, 1800)) * 3**0.5
    labels = []
    for number in range(events):
        row = FIRST_TEST_ROW + 30 + 70 * number
        values[0, row : row + 4] = 4 if number % 2 else 9
        labels.append((f"e{number}", "a", row, row + 4))
    values[3, 1700] = 12
    keys = write_mission(dict(zip("abcd", values)), labels, test_start=FIRST_TEST_ROW)
    Path("mission/simulated.json").write_text("{}")
    if phases:
        keys.append(f"+mission.phases={{early:['{at(200)}','{at(300)}'],late:['{at(500)}','{at(600)}']}}")
    return keys


def copies(count):
    """Make a collection of copies of the mission that `spikes` wrote, and return its keys."""
    for number in range(count):
        shutil.copytree("mission", f"series/copy{number}")
    keys = ["collection=folder", "collection.path=series", "collection.workers=1"]
    return [*keys, f"mission.test_start={at(FIRST_TEST_ROW)}"]


def series_without_times():
    """Write four series of 400 rows, each but `calm` with an event from row 300, and return the collection's keys.

    The event in `faint` has only four deviations, and `noisy` has a second spike that is not labelled.
    """
    heights = {"one/clear": {300: 9}, "one/faint": {300: 4}, "two/noisy": {300: 9, 350: 9}, "two/calm": {}}
    for name, spikes_by_row in heights.items():
        table = pd.DataFrame({"volt": np.arange(400) % 2 * 2.0 - 1, "label": 0})
        for row, height in spikes_by_row.items():
            table.loc[row : row + 4] = height, int(row == 300)
        Path("series", name).parent.mkdir(parents=True, exist_ok=True)
        table.to_csv(f"series/{name}.csv", index=False)
    return ["collection=folder", "collection.path=series", "collection.workers=1"]


def hostile():
    """Run a detector under each hostile name, on channels and events of those names."""
    values = waves(600)[:, [0, 1, 2, 0, 1]]
    values[400:410] = 9
    keys = write_mission(dict(zip(HOSTILE, values.T)), [(name, name, 400, 409) for name in HOSTILE])
    Path("mission/simulated.json").write_text("{}")
    for name in HOSTILE:
        esabench.run("global_std5", *keys, name=name)


def contents(folder):
    """Return every file below a folder, by its path in it."""
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def latest():
    """Return the page to which results/report.html leads."""
    return Path("results", unquote(re.findall(r'href="(.*?)"', Path("results/report.html").read_text())[0]))


def tables():
    return latest().with_name("report_tables")


def tables_of(setting):
    """Return the folder of a setting's tables. Its name ends in digits that stand for the mission's keys."""
    (folder,) = tables().glob(f"{setting}-??????")
    return folder
