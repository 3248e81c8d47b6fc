"""A leaderboard's series: their table, their files, and their row numbers."""

from pathlib import Path

import pandas as pd
import pytest

import esabench
from esabench.report.clock import Clock
from esabench.report.figures import series_files
from esabench.store.runs import all_runs
from tests.helpers import plug_in
from tests.report.examples import contents, series_without_times, tables
from tests.report.test_files import texts

ONE_DETECTOR = ["detector=global_std5", "chance=false"]


def test_series_are_listed_worst_first_and_their_files_follow_the_runs(cli, monkeypatch):
    keys = ["benchmark", *series_without_times(), *ONE_DETECTOR]
    folder = cli(*keys).page.with_name("report_series")
    table = pd.read_csv(tables() / "leaderboard_series.csv")
    assert [name[4:-4] for name in table["series"]] == ["faint", "noisy", "clear", "calm"]
    assert table["global_std5 score"].round(1).fillna(-1).tolist() == [0, 0.5, 1, -1]
    before = contents(folder)

    Path("series/two/calm.csv").unlink()
    Path("series/one/faint.csv").write_text(Path("series/one/clear.csv").read_text())
    computed, numbers = [], series_files._SeriesFile.numbers
    monkeypatch.setattr(series_files._SeriesFile, "numbers", lambda own: computed.append(own.run) or numbers(own))
    (folder / "mine.txt").write_text("mine")
    cli(*keys)
    after = contents(folder)
    assert [run.record.part_of.series for run in computed] == ["one/faint.csv"] and after["mine.txt"] == b"mine"
    assert ["calm" in name for name in before.keys() - after.keys()] == [True]
    assert ["faint" in name for name in after if name.endswith(".js") and after[name] != before[name]] == [True]

    cli("report", "rank_by=false_alarms")
    (costs,) = Path("results/reports").glob("all-*/report_tables/leaderboard_series.csv")
    assert pd.read_csv(costs).iloc[0][["series", "mean false_alarms"]].tolist() == ["two/noisy.csv", 1]


@pytest.mark.slow
def test_a_series_without_times_is_drawn_by_row(cli):
    cli("benchmark", *series_without_times(), "collection.series=[two/noisy.csv]", *ONE_DETECTOR)
    page = cli("report", "mission=folder-two/noisy.csv", "figures=true").page
    assert "Scored from row 0 to row 199." in page.read_text()
    operation = pd.read_csv(page.with_name("report_tables") / "operation.csv").iloc[0]
    assert (
        operation["false alarms per 1,000 rows"] == pytest.approx(5, rel=0.01) and not operation["median delay (rows)"]
    )
    drawn = {file.stem.split("-")[0]: " ".join(texts(file)) for file in page.parent.rglob("*.svg")}
    assert "id_1, Anomaly, row 100" in drawn["event"] and "false alarm 1, row 150" in drawn["false_alarm"]
    for kind in ("event", "false_alarm", "timeline", "over_time"):
        assert "row of the test set" in drawn[kind] and "2018" not in drawn[kind] and "00:" not in drawn[kind]

    (run,) = all_runs(Path("results"))
    telemetry, _, alarms = esabench.open_run(run.folder).plot(90, 120).axes
    assert alarms.get_xlim() == (90, 120) and alarms.get_xlabel() == "row of the test set"
    rows, values = telemetry.lines[0].get_data()
    assert rows[values.argmax()] == 100


def test_true_times_that_begin_where_made_up_ones_do_stay_times(cli):
    source = """
        import esabench, pandas as pd
        class Reader:
            def names(self, files): return ["hourly", "none"]
            def read(self, files, name):
                hours = pd.date_range(end="2018-01-01 23:00", periods=48, freq="h")
                values = pd.DataFrame({"x": np.arange(48) % 2}, hours if name == "hourly" else None)
                return esabench.Series(values, 24, [(30, 31)])
    """
    flags = plug_in("own", source)
    Path("plugs/collection").mkdir()
    Path("plugs/collection/ours.yaml").write_text("reader: {_target_: own.Reader}")
    cli("benchmark", *flags, "collection=ours", "collection.path=plugs", "collection.workers=1", *ONE_DETECTOR)
    in_rows = {run.record.part_of.series: Clock.of(run).in_rows for run in all_runs(Path("results"))}
    assert in_rows == {"hourly": False, "none": True}
