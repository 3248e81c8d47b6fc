from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.data.mission import releases
from esabench.report.tables.comparison import PAPER_METRICS, verdict
from esabench.report.tables.published import PublishedFigure, published, published_ranking
from tests.helpers import write_tables
from tests.report.examples import tables_of


@pytest.mark.parametrize(
    ("mission", "channels", "winner"),
    [
        ("mission1", "lightweight", "telemanom_esa_pruned"),
        ("mission1", "full", "telemanom_esa_pruned"),
        ("mission2", "lightweight", "windowed_iforest"),
    ],
)
def test_the_published_winners(mission, channels, winner):
    phase = {"mission1": "84_months", "mission2": "21_months"}[mission]
    assert published_ranking((mission, phase, channels, "all")).frame.loc[0, ["rank", "detector"]].tolist() == [
        1,
        winner,
    ]


@pytest.mark.parametrize(
    ("detector", "metric", "ours", "printed", "wanted"),
    [
        ("hbos", "adtqc", 0.5009, "0.500", "matches"),
        ("hbos", "adtqc", 0.502, "0.500", "differs"),
        ("hbos", "adtqc", 0.0009, "<0.001", "matches"),
        ("hbos", "adtqc", 0.0012, "<0.001", "differs"),
        ("hbos", "adtqc", 0.0012, "<=0.001", "matches"),
        ("hbos", "adtqc", None, "0.500", "differs"),
        ("hbos", "adtqc", 0.5, None, "not published"),
        ("hbos", "event_recall", 36 / 65, f"{37 / 66:.3f}", "matches"),
        ("hbos", "event_recall", 36 / 65, f"{38 / 65:.3f}", "differs"),
        ("hbos", "affiliation_f_official", 0.502, "0.500", "known difference"),
        ("telemanom_esa", "event_f", 0.1, "0.500", "retrained"),
        ("telemanom_esa_pruned", "channel_f", 0.1, "0.500", "known difference"),
    ],
)
def test_verdicts(detector, metric, ours, printed, wanted):
    metrics = {"detected_events": 36, "events": 65, "false_alarms": 4, "event_precision": 0.9, metric: ours}
    assert verdict(detector, metric, metrics, printed and PublishedFigure(printed, "read"))[0] == wanted


# The stand-in is a CSV file, which gets the official rules only when they are asked for.
KEYS = [
    "run",
    "mission=mission2",
    "mission.period=1h",
    "detector=global_std3",
    "mission.causal=false",
    "edge_events=drop",
]
EVENTS = 20


def write_stand_in(monkeypatch, missed=0):
    """Write a stand-in for Mission2. All its events but `missed` are spikes, and nothing else is one."""
    names = [f"channel_{n}" for n in range(18, 47)]
    folder = write_tables("data/ESA-Mission2", channels=names)
    starts = pd.date_range("2001-10-03", periods=EVENTS, freq="3D")
    labels = {
        "ID": [f"id_{n}" for n in range(EVENTS)],
        "Channel": "channel_18",
        "StartTime": starts,
        "EndTime": starts + pd.Timedelta("1D"),
    }
    pd.DataFrame(labels).to_csv(folder / "labels.csv", index=False)
    times = pd.date_range("2000-01-01", "2001-12-10", freq="1D", name="timestamp")
    telemetry = pd.DataFrame(np.sin(np.arange(len(times)))[:, None] + np.zeros(len(names)), times, names)
    telemetry.loc[starts[missed:], "channel_18"] = 100
    telemetry.to_csv(folder / "telemetry.csv")
    monkeypatch.setattr("esabench.pipeline.paper._DATA_KEYS", ("causal",))  # So that a coarse grid may stand in.
    return folder


def let_it_pass_for_the_archive(monkeypatch):
    """Patch the published size to one that the stand-in reaches."""
    monkeypatch.setitem(releases.RELEASES, ("ESA-Mission2.zip", 2), releases.Release("0", 1000, ""))


def beside_the_paper():
    return pd.read_csv("results/reports/all/report_tables/beside_the_paper.csv").set_index("metric")


def test_only_esa_ad_with_the_papers_settings_stands_beside_the_paper(cli, monkeypatch):
    folder = write_stand_in(monkeypatch)
    result = cli(*KEYS)
    assert result.code == 0 and "Beside the paper" not in result.out and Path("results/mission2-custom").is_dir()
    let_it_pass_for_the_archive(monkeypatch)
    assert "Beside the paper" in cli(*KEYS).out
    cli(*KEYS, "detector.threshold.level=4")
    assert "departs from the paper in detector.threshold.level" in cli("report").out
    assert set(beside_the_paper()["detector"]) == {"global_std3"}
    (folder / "simulated.json").write_text("{}")
    result = cli(*KEYS)
    assert result.code == 0 and "Beside the paper" not in result.out


@pytest.mark.parametrize(
    ("missed", "recall", "difference", "wanted"),
    [(0, 1, 0, "matches"), (1, 0.95, -0.05, "matches"), (2, 0.9, -0.1, "differs")],
)
def test_a_run_matches_the_paper_only_within_one_event(cli, monkeypatch, missed, recall, difference, wanted):
    """The paper's GlobalSTD3 finds every event among many false alarms. The stand-in gives it no false alarm."""
    write_stand_in(monkeypatch, missed)
    let_it_pass_for_the_archive(monkeypatch)
    assert cli(*KEYS).code == 0 and cli("report").code == 0
    table = beside_the_paper()[["ours", "published", "difference", "verdict"]]
    assert list(table.loc["event-wise recall"]) == pytest.approx([recall, 1, difference, wanted])
    assert list(table.loc["event-wise precision"]) == pytest.approx([1, 0.006, 0.994, "differs"])
    assert table["verdict"]["event-wise F"] == "differs"


def test_a_run_that_agrees_matches_in_every_cell_until_one_figure_differs(cli, monkeypatch):
    """The published figures are replaced by the stand-in's own, as they would print."""
    write_stand_in(monkeypatch, missed=3)
    let_it_pass_for_the_archive(monkeypatch)
    cli(*KEYS)
    ours = esabench.results().iloc[0]
    cells = {metric: PublishedFigure(f"{ours[metric]:.3f}", "read") for metric in PAPER_METRICS}
    monkeypatch.setitem(published()["mission2", "21_months", "lightweight", "all"], "global_std3", cells)
    result = cli("report")
    assert "matches: 15." in result.out and "matches: 15." in result.page.read_text("utf-8")

    cells["adtqc"] = PublishedFigure("<0.001", "second-hand")
    assert "matches: 14; differs: 1." in cli("report").out
    table = pd.read_csv(tables_of("mission2-21_months-lightweight") / "beside_the_paper.csv", index_col="metric")
    row = table.loc["ADTQC score", ["published", "upper bound", "evidence", "verdict"]]
    assert list(row) == [0.001, "yes", "second-hand", "differs"]
