"""Sweeps over values that Hydra's grammar would need in quotes."""

from pathlib import Path

import pytest

import esabench
from esabench.config.overrides import as_typed, expand_sweeps, parsed_override
from tests.helpers import at, plain_mission


def values(argument):
    return [parsed_override(text).value() for (text,) in expand_sweeps([as_typed(argument)])]


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-01-01T12:00", "2024-01-01T16:40"],
        ["2024-01-01 12:00+02:00", "2024-02-01", "2024-03"],
        ["100", "200"],
        ["Jan 5, 2024"],
        ["2024-01-01T12:00:00,5"],
    ],
)
def test_commas_part_dates_but_not_one_date(dates):
    assert values(f"mission.test_start={','.join(dates)}") == dates


def test_null_may_be_one_of_the_dates():
    assert values("mission.end=null,2024-02-01") == [None, "2024-02-01"]


def test_commas_part_paths_unless_they_are_in_a_files_name():
    Path("a.csv").touch(), Path("b (2).csv").touch()
    assert values("mission.path=a.csv,b (2).csv") == ["a.csv", "b (2).csv"]
    assert values("mission.path=pump, day 2.csv") == ["pump, day 2.csv"]


def test_a_sweep_over_dates_makes_a_run_for_each(cli):
    keys = [*plain_mission()[:-1], f"mission.test_start={at(100)},{at(300)}"]
    assert cli("run", *keys).refused("sweep with run -m")
    assert cli("run", "-m", *keys).code == 0
    assert sorted(esabench.results()["detected_events"]) == [1, 2]
