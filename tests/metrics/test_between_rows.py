"""What the grid hides, alarms off the grid, and look-ahead."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from tests.helpers import OFFICIAL, SHARED, T0, at, needs_real_data, plain_mission, plug_in, scoring, write_tables

LABELS = [("between", "a", 101, 104), ("long", "a", 195, 225), ("on", "b", 300, 300), ("last", "a", 996, 998)]


def scored(alarms, labels=LABELS, **options):
    table = pd.DataFrame([(at(start), at(end)) for start, end in alarms], columns=["start", "end"])
    return esabench.score(table, write_tables("tables", labels), at(0), at(1000), **options)


def f_half(found, events, false_alarms, false_seconds, nominal_seconds):
    precision, recall = found / (found + false_alarms) * (1 - false_seconds / nominal_seconds), found / events
    return 1.25 * precision * recall / (0.25 * precision + recall)


def test_the_three_metrics_by_their_definitions():
    metrics = scored([(110, 120), (200, 230), (300, 310), (1000, 1010)], period="10s")
    assert metrics["events_between_rows"] == 2
    assert metrics["labelled_rows_event_f"] == metrics["event_f"] == pytest.approx(f_half(2, 4, 2, 25, 965))
    assert metrics["tolerant_event_f"] == pytest.approx(f_half(4, 4, 0, 6, 933))
    assert (metrics["missed_by_grid"], metrics["false_alarms_by_grid"]) == (2, 2)


def test_a_late_alarm_is_not_the_grids_fault():
    metrics = scored([(120, 130), (310, 320)], period="10s")
    assert (metrics["false_alarms"], metrics["missed_by_grid"], metrics["false_alarms_by_grid"]) == (2, 0, 0)


def test_an_event_is_between_rows_only_if_all_its_label_rows_are():
    assert scored([], [*LABELS, ("between", "b", 99, 100)], period="10s")["events_between_rows"] == 1


def test_they_need_a_period_and_events():
    assert "tolerant_event_f" not in scored([(110, 120)])
    assert scored([(110, 120)], [], period="10s")["labelled_rows_event_f"] is None
    with pytest.raises(esabench.EsabenchError, match="longer than 0"):
        scored([], period="0s")


@needs_real_data
@pytest.mark.parametrize(
    ("channels", "events", "between", "yardsticks"),
    [
        (True, "all", 20, [0.616, 0.616]),
        (True, "anomalies", 19, [0.345, 0.265]),
        (False, "all", None, [0.921, 0.921]),
        (False, "anomalies", None, [0.866, 0.871]),
    ],
)
def test_mission1s_real_tables(channels, events, between, yardsticks):
    lightweight = [f"channel_{n}" for n in range(41, 47)] if channels else None
    nothing, tables = pd.DataFrame({"start": [], "end": []}), SHARED / "real/mission1-tables"
    metrics = esabench.score(nothing, tables, "2007-01-01", "2014-01-01", lightweight, events, period="30s")
    assert [round(metrics[f"{which}labelled_rows_event_f"], 3) for which in ("", "all_")] == yardsticks
    assert between in (None, metrics["events_between_rows"])


@pytest.fixture
def spike():
    """A mission on a 10 s grid, with one anomalous sample at 1,503 s."""
    frame = pd.DataFrame({"a": np.random.default_rng(0).uniform(-1, 1, 2000)})
    frame.loc[1503, "a"] = 50
    write_tables("m", [("e", "a", 1503, 1503)], ["a"])
    frame.assign(timestamp=T0 + pd.to_timedelta(frame.index, unit="s")).to_csv("m/telemetry.csv", index=False)
    return ["mission=custom", "mission.path=m", "mission.period=10s", f"mission.test_start={at(1000)}", *OFFICIAL]


class OnSamples:
    rows_read_ahead = 0

    def fit(self, train):
        pass

    def sample_scores(self, test, channel):
        return test.raw(channel).times, np.abs(test.raw(channel).values)

    def score(self, test):
        return test.to_grid(*self.sample_scores(test, "a"))[:, None]


def test_a_detector_on_raw_samples_alarms_at_the_samples_time(spike):
    run = esabench.run(OnSamples(), *spike, threshold=esabench.thresholds.Fixed(5))
    assert list(run.table("alarms").iloc[0]) == ["a", pd.Timestamp(at(1503)), pd.Timestamp(at(1520))]
    assert run.metrics["event_f"] > 0.98 and list(esabench.results()["look_ahead"]) == ["none"]


def test_the_ranking_marks_what_only_the_grid_caused_and_shows_a_lead(spike, cli):
    result = cli("benchmark", *spike, "detectors=[global_std5,hbos]", "chance=false", "overrides.hbos.post.lead=10s")
    assert "1 of 1 events lie between two rows" in result.out and "10 s lead" in result.out
    table = pd.read_csv(result.page.with_name("report_tables") / "between_rows.csv", index_col="detector")
    assert list(table.loc["global_std5", ["missed by grid", "false by grid"]]) == [1, 1]
    assert table.loc["hbos post.lead=10s", "missed"] == 0

    run = esabench.run("global_std5", *spike)
    event, alarm = run.table("views").iloc[1:].to_dict("records")
    assert event["by_grid"] and alarm["by_grid"] and event["level"] == 5
    assert list(event["labels"][0]) == [pd.Timestamp(at(1503)).value] * 2 + [1]
    assert list(event["alarms"]) == [pd.Timestamp(at(seconds)).value for seconds in (1510, 1520)]


def test_a_lead_is_a_run_of_its_own_in_the_same_ranking(spike):
    plain, early = (esabench.run("global_std5", *spike, *keys) for keys in ([], ["post.lead=10s"]))
    assert (plain.metrics["detected_events"], early.metrics["detected_events"]) == (0, 1)
    ranking = esabench.results()
    assert list(ranking["rank"]) == [1, 2] and list(ranking["look_ahead_seconds"]) == [10, 0]
    assert list(esabench.leaderboard()["look_ahead"]) == ["10 s lead", "none"]


@pytest.mark.slow
def test_each_entry_shows_its_look_ahead(cli):
    scoring("zeros", "np.zeros(len(test))")
    source = "from esabench.detectors.global_std import GlobalStd\nclass Model(GlobalStd): pass\n"
    detectors = "detectors=[hbos,windowed_iforest,zeros,heir]"
    result = cli(
        "benchmark", *plug_in("heir", source), *plain_mission(), detectors, "chance=false", "post.merge_gap=3s"
    )
    assert result.code == 0
    shown = esabench.results().set_index("detector")["look_ahead"]
    assert dict(shown) == {
        "hbos": "3 s",
        "windowed_iforest": "8 rows + 3 s",
        "zeros": "3 s",
        "heir": "3 s",
    }


@pytest.mark.parametrize(("declared", "verdict"), [(0, "FAILS"), (3, "passes")])
@pytest.mark.slow
def test_the_checker_holds_a_detector_to_its_word(declared, verdict):
    class Peeks:
        rows_read_ahead = declared

        def fit(self, train):
            pass

        def score(self, test):
            return np.append(np.abs(test.column("channel_1")[3:]), [0, 0, 0])

    table = esabench.check(Peeks(), threshold=esabench.thresholds.Fixed(5)).set_index("title")
    assert table.loc["declared look-ahead", "verdict"] == verdict


def test_scoring_against_tables_heeds_the_channel_set_and_the_missions_period(cli):
    write_tables(
        "tables",
        [("e", "channel_41", 31, 32), ("f", "channel_1", 60, 60)],
        [f"channel_{n}" for n in (1, *range(41, 47))],
    )
    Path("alarms.csv").write_text("start,end\n")
    keys = ["score", "alarms=alarms.csv", "labels=tables", f"start={at(0)}", f"end={at(900)}"]
    assert "1 of 1 events lie between" in cli(*keys, "mission=mission1", "channels=lightweight").out
    assert "1 of 2 events lie between" in cli(*keys, "period=30s").out
    assert "0 of 1 events found" in cli(*keys, "channels=channel_1").out
    assert cli(*keys, "channels=lightweight").refused("add mission=mission1")


def test_a_later_and_higher_sample_does_not_move_an_alarms_start(spike):
    frame = pd.read_csv("m/telemetry.csv")
    frame.loc[1508, "a"] = 99
    frame.to_csv("m/telemetry.csv", index=False)
    run = esabench.run("robust_limits", *spike, "+detector.model.off_grid=true")
    assert list(run.table("alarms")["start"]) == [pd.Timestamp(at(1503))]


def test_the_rounded_up_last_row_is_no_outage(spike):
    assert esabench.run("missing_samples", *spike, "mission.period=90s").metrics["alarms"] == 0


def test_recommended_knows_a_telecommand_from_its_true_time():
    rng, seconds = np.random.default_rng(0), np.arange(40, 60 * 9000, 60)
    sent = np.arange(600, seconds[-1] - 600, 6000) + rng.integers(1, 59, 90)
    values = 0.02 * rng.normal(size=len(seconds))
    values[[*np.searchsorted(seconds, sent), 8055]] += 1
    write_tables("m", [("e", "x", seconds[8055], seconds[8055])], ["x"])
    Path("m/telecommands.csv").write_text("Telecommand,Priority\nheat,3\n")
    for file, times, column in (("channels/x", seconds, values), ("telecommands/heat", sent, 1)):
        Path("m", file).parent.mkdir()
        pd.DataFrame({"timestamp": T0 + pd.to_timedelta(times, unit="s"), "value": column}).to_csv(
            f"m/{file}.csv", index=False
        )
    run = esabench.run(
        "recommended", "mission=custom", "mission.path=m", "mission.period=60s", f"mission.test_start={at(300_000)}"
    )
    assert (run.metrics["detected_events"], run.metrics["false_alarms"]) == (1, 0)
    assert list(run.telemetry().executions("heat")) == [pd.Timestamp(at(each)).value for each in sent[sent > 300_000]]
