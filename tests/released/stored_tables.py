"""Comparing a release's CSV files, which hold cells as they print, with today's unrounded numbers."""

import re
from pathlib import Path

import pandas as pd
import pytest

from esabench.ranking.current import label_key
from esabench.store.labels import write_label
from esabench.store.runs import all_runs

# Today's columns for the numbers in a cell such as "2/3" or "[0.1, 0.9]".
_SPLIT = {"events found": ["found", "events"]}
_NUMBER = r"\d+(?:\.(\d+))?"
_SECONDS = {"s": 1, "min": 60, "h": 3600, "days": 86400}


def label_as_released(runs: pd.DataFrame) -> None:
    """Give each stored entry its name in the release's table. Today's are in tests/report/test_labels.py."""
    labels = {Path(folder).name: label for folder, label in zip(runs["folder"], runs["label"])}
    for run in all_runs(Path("results")):
        write_label(run, label_key(run), labels[run.folder.name])


def assert_same_numbers(then: pd.DataFrame, now: pd.DataFrame, table: str) -> None:
    """`then` is read as text. Each of its numbers must be today's, rounded to the digits that it has."""
    assert len(then) == len(now), table
    for name in then:
        parts = _SPLIT.get(name) or [f"{name}{end}" for end in ("", " low", " high", " (s)", " found", " false alarms")]
        columns = [part for part in parts if part in now]
        assert columns, (table, name)
        for cell, values in zip(then[name].fillna(""), now[columns].to_numpy()):
            values = [value for value in values if not pd.isna(value)]
            where = table, name, cell, values
            if any(isinstance(value, str | bool) for value in values):
                assert [cell] == list(map(str, values)), where
                continue
            numbers = list(re.finditer(rf"[-+<]?{_NUMBER}(e-\d+)?", cell))
            assert len(numbers) == len(values), where
            unit = _SECONDS.get(cell.rpartition(" ")[2], 1)
            for number, value in zip(numbers, values):
                step = 10.0 ** -len(number[1] or "0")
                if number[0].startswith("<"):
                    assert 0 < value <= step / 2, where
                else:
                    assert value / unit == pytest.approx(float(number[0]), rel=1e-12, abs=step / 2 + 1e-12), where
