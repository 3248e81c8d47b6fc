from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from esabench.data.mission import download
from esabench.report.tables.comparison import verdict
from esabench.report.tables.published import Cell, published_ranking
from tests.helpers import write_tables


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
    assert published_ranking((mission, phase, channels, "all")).rows[0][:2] == ["1", winner]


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
    assert verdict(detector, metric, metrics, printed and Cell(printed, "read"))[0] == wanted


def test_only_esa_ad_with_the_papers_settings_stands_beside_the_paper(cli, monkeypatch):
    """A stand-in for Mission2, whose published size is patched to let it pass for the archive."""
    names = [f"channel_{n}" for n in range(18, 47)]
    folder = write_tables("data/ESA-Mission2", channels=names)
    (folder / "labels.csv").write_text("ID,Channel,StartTime,EndTime\ne,channel_18,2001-10-02,2001-10-02T01:00\n")
    times = pd.date_range("2000-01-01", "2001-10-03", freq="1D", name="timestamp")
    pd.DataFrame(np.sin(np.arange(len(times)))[:, None] + np.zeros(29), times, names).to_csv(folder / "telemetry.csv")
    monkeypatch.setattr("esabench.pipeline.paper._DATA_KEYS", ("causal",))  # So that a coarse grid may stand in.
    keys = ["run", "mission=mission2", "mission.period=1h", "detector=global_std3"]

    assert "Beside the paper" not in cli(*keys).out and Path("results/mission2-custom").is_dir()
    monkeypatch.setitem(download.RELEASES, ("ESA-Mission2.zip", 2), download.Release("0", 1000, ""))
    assert "Beside the paper" in cli(*keys).out
    cli(*keys, "detector.threshold.level=4")
    assert "departs from the paper in detector.threshold.level" in cli("report", "mission=mission2").out
    table = pd.read_csv("results/report_tables/beside_the_paper.csv").set_index("metric")
    assert set(table["detector"]) == {"global_std3 threshold.level=3"}
    assert table["verdict"]["event-wise F"] == "matches"  # With one event in all, any score is within one event.
    (folder / "simulated.json").write_text("{}")
    assert "Beside the paper" not in cli(*keys).out
