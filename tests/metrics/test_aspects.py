import json

import pandas as pd
import pytest

import esabench
from esabench.metrics.aspects import NAMES
from tests.helpers import CONFORMANCE, SHARED, agree, at, needs_real_data, write_tables

CASES = json.loads((CONFORMANCE / "esa_metrics.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_official_answers(case):
    folder = write_tables(".", (), case["subsystems"], case["categories"], list(case["subsystems"].values()))
    pd.DataFrame(case["labels"], columns=["ID", "Channel", "StartTime", "EndTime"]).to_csv("labels.csv", index=False)
    alarms = pd.DataFrame(case["alarms"], columns=["channel", "start", "end"])
    for events, wanted in case["expected"].items():
        found = esabench.score(alarms, folder, case["start"], case["end"], events=events, edge_events="drop")
        assert agree(found, dict.fromkeys(NAMES) | wanted)


@needs_real_data
@pytest.mark.parametrize("name", ["lightweight_quiet", "lightweight_noisy", "full"])
def test_official_answers_on_mission1(name):
    folder = SHARED / "conformance" / "mission1"
    case = json.loads((folder / "expected.json").read_text())[name]
    for events, wanted in case["expected"].items():
        tables = SHARED / "real" / "mission1-tables"
        assert agree(
            esabench.score(folder / f"{name}.csv", tables, "2007-01-01", "2014-01-01", case["channels"], events), wanted
        )


def score(labels, alarms, categories=None, **options):
    table = pd.DataFrame([(c, at(a), at(b)) for c, a, b in alarms], columns=["channel", "start", "end"])
    return esabench.score(table, write_tables(".", labels, categories=categories), at(0), at(100), **options)


EVENT = [("e", "a", 50, 60)]


def test_no_alarms():
    wanted = dict.fromkeys(NAMES, 0) | {"adtqc": None, "adtqc_after_ratio": None, "affiliation_precision": 0.5}
    assert agree(score(EVENT, []), wanted)


def test_no_selected_event_still_counts_false_alarms():
    metrics = score(EVENT, [("a", 1, 2), ("a", 55, 56)], {"e": "Rare Event"}, events="anomalies")
    assert agree(metrics, dict.fromkeys(NAMES) | {"false_alarms": 1, "events": 0})


def test_always_on():
    assert agree(score(EVENT, [(None, 0, 101)]), {"event_recall": 1, "event_precision": 0, "channel_f": None})


def test_labels_that_cover_the_span():
    assert score([("e", "a", 0, 100)], [("a", 0, 101)])["event_precision"] == 1


@pytest.mark.parametrize(
    ("row", "alarm", "found"),
    [
        ((50, 60), (40, 50), 0),
        ((50, 60), (60, 70), 1),
        ((50, 50), (50, 50), 1),
        ((100, 100), (90, 100), 0),
        ((100, 100), (90, 101), 1),
        ((100, 100), (100, 101), 1),
    ],
)
def test_alarms_are_half_open_and_rows_closed(row, alarm, found):
    metrics = score([("e", "a", *row)], [("a", *alarm)])
    assert (metrics["event_recall"], metrics["false_alarms"]) == (found, 1 - found)


def test_a_flag_on_the_last_point_affiliates_with_a_point_there():
    assert agree(score([("e", "a", 100, 100)], [("a", 100, 101)]), {"affiliation_f": 1, "event_f": 1, "adtqc": 1})


@pytest.mark.parametrize(("start", "hit"), [(50.001, 1), (50.002, 0)])
def test_a_point_lasts_a_millisecond_for_channels_only(start, hit):
    assert agree(score([("e", "a", 50, 50)], [("a", start, 51)]), {"channel_recall": hit, "event_recall": 0})


def test_the_official_recall_keeps_its_defect():
    metrics = score(EVENT, [("a", 1, 2), ("a", 50, 60)])
    assert agree(metrics, {"affiliation_recall": 1, "affiliation_recall_official": 0.021}, 5e-4)


def test_a_point_years_into_its_zone():
    year = 365 * 86400
    alarms = pd.DataFrame({"start": [at(3 * year + 30)], "end": [at(3 * year + 60)]})
    metrics = esabench.score(alarms, write_tables(".", [("e", "a", 3 * year, 3 * year)]), at(0), at(7 * year))
    assert agree(metrics, {"affiliation_recall": 1 - 60 / (7 * year)}, 1e-12)


@pytest.mark.parametrize(("rule", "wanted"), [({}, (3, 0, 0)), ({"edge_events": "drop"}, (1, 2, 1))])
def test_rows_across_the_ends_are_clipped_or_else_left_out_and_counted(rule, wanted):
    labels = [*EVENT, ("f", "a", -5, 5), ("g", "a", 95, 105), ("h", "a", -9, -8)]
    metrics = score(labels, [("a", 1, 2)], **rule)
    assert (metrics["events"], metrics["label_rows_left_out"], metrics["false_alarms"]) == wanted


def test_any_column_selects():
    folder = write_tables(".", [*EVENT, ("f", "a", 70, 80)])
    (folder / "anomaly_types.csv").write_text("ID,Category,Locality\ne,Anomaly,Local\nf,Anomaly,Global\n")
    alarms = pd.DataFrame({"start": [at(50)], "end": [at(51)]})
    recalls = [
        esabench.score(alarms, folder, at(0), at(100), events={"Locality": v})["event_recall"]
        for v in ("Local", "Global")
    ]
    assert recalls == [1, 0]
