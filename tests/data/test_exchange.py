"""To and from the official harness and Kaggle."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from tests.helpers import CONFORMANCE, agree, mini, stored, waves

ASPECTS = ("event_f", "channel_f", "adtqc", "affiliation_f", "false_alarms")


def test_the_exported_csv_is_the_official_grid(cli):
    assert cli("export", *mini(), "format=csv", "out=grid").code == 0
    for part, first in (("train", 0), ("test", 64)):  # Before a channel's first test sample, ours holds its last.
        official = pd.read_parquet(CONFORMANCE / f"mini1/grid_{part}.parquet")
        ours = pd.read_csv(f"grid/all.{part}.csv", parse_dates=["timestamp"]).astype(official.dtypes)
        pd.testing.assert_frame_equal(ours[first:], official[first:], check_exact=True)
    assert Path("grid/all.test.csv").read_text().splitlines()[2].startswith("2007-01-01 00:00:30,")


@pytest.fixture
def scores():
    """GlobalSTD's, with the test rows' times as the index."""
    train, test = esabench.load(*mini())
    values = np.abs(esabench.Standardizer(binary=False).fit(train, train.targets).transform(test))
    return pd.DataFrame(values, pd.Index(test.times, name="timestamp"), test.targets)


def test_every_form_of_output_gives_the_runs_own_figures(cli, scores):
    wanted = {name: esabench.run("global_std5", *mini()).metrics[name] for name in ASPECTS}
    flags = (scores > 5).astype(int)
    flags[::-1].to_csv("rows.csv"), flags.add_prefix("is_anomaly_").to_parquet("rows.parquet")
    np.savetxt("anomaly_scores.ts", flags, delimiter=","), np.savetxt("scores.ts", scores, delimiter=",")
    ids = (flags.index - pd.Timestamp("2000-01-01")) // pd.Timedelta("30s")
    pd.DataFrame({"id": ids, "is_anomaly": flags.max(axis=1)}).to_csv("submission.csv", index=False)
    for keys in ("rows.csv", "rows.parquet", "anomaly_scores.ts", "scores.ts threshold=5", "submission.csv"):
        assert cli("score", *mini(), *f"alarms={keys}".split(), "out=out.json").code == 0
        own = wanted | {"channel_f": None} if "submission" in keys else wanted
        assert agree(json.loads(Path("out.json").read_text()), own), keys

    assert cli("score", *mini(), "alarms=anomaly_scores.ts", "name=theirs").code == 0
    assert dict(esabench.results().set_index("detector")["rank"]) == {"global_std5": 1, "theirs": 1}
    assert cli("export", *mini(), "format=kaggle", "out=ours.csv").code == 0
    assert Path("ours.csv").read_text() == Path("submission.csv").read_text()


def test_output_that_does_not_fit(cli, scores):
    flags = (scores > 5).astype(int)
    flags[1:].to_csv("short.csv"), np.savetxt("short.ts", flags[1:], delimiter=",")
    flags.rename(columns={"channel_18": "channel_81"}).to_csv("unknown.csv")
    flags.shift(1, "30s").to_csv("late.csv"), scores.to_csv("scores.csv")
    np.savetxt("narrow.ts", flags.iloc[:, :2], delimiter=",")
    counts = f"has {len(flags) - 1:,} rows", f"has {len(flags):,}"
    for file, phrases in {
        "short.csv": counts,
        "short.ts": counts,
        "unknown.csv": ["'channel_81' is no channel"],
        "late.csv": ["not a row of the test set"],
        "scores.csv": ["add threshold="],
        "narrow.ts": ["has 2 columns"],
    }.items():
        assert cli("score", *mini(), f"alarms={file}").refused(file, *phrases)


def test_results_have_the_official_column_names(cli):
    cli("run", *mini(), "detector=global_std3")
    assert cli("export", "format=results").code == 0
    (row,) = pd.read_csv("results/results.csv").to_dict("records")
    for events, prefix in (("all", "Rare Event_Anomaly"), ("anomalies", "Anomaly")):
        metrics = esabench.run("global_std3", *mini(), f"events={events}").metrics
        names = {
            f"{prefix}_EW_F_0.50": "event_f",
            f"{prefix}_alarming_precision": "alarming_precision",
            f"{prefix}_AFF_recall": "affiliation_recall_official",
            f"Global_ADTQC_{prefix}_AfterRate": "adtqc_after_ratio",
            f"PC_{prefix}_channel_F0.50": "channel_f",
            f"PC_{prefix}_subsystem_precision": "subsystem_precision",
        }
        assert agree(row, {column: metrics[name] for column, name in names.items()})


def test_kaggles_files_open_as_a_mission(cli):
    frame = pd.DataFrame(waves(3000), columns=["channel_41", "channel_9", "channel_42"]).assign(telecommand_5=0)
    frame = frame.assign(is_anomaly=0).rename_axis("id").reset_index()
    frame.loc[[*range(1500, 1510), *range(2500, 2510)], ["channel_41", "is_anomaly"]] = 9, 1
    Path("kaggle").mkdir()
    frame[:2000].to_parquet("kaggle/train.parquet")
    frame[2000:].drop(columns="is_anomaly").to_parquet("kaggle/test.parquet")
    dates = ["mission.validation_start=2000-01-01T10:00", "mission.test_start=2000-01-01T16:40"]
    keys = ["mission=kaggle", "mission.path=kaggle", *dates]
    train, _ = esabench.load(*keys)
    assert train.columns == ["channel_9", "channel_41", "channel_42", "telecommand_5"] and len(train.targets) == 2
    assert cli("run", *keys, "split=validation").code == 0 and stored()[0]["event_f"] > 0.99
    assert cli("export", *keys, "format=kaggle").code == 0
    submission = pd.read_csv("results/submission.csv")
    assert submission.to_dict("list") == frame[2000:][["id", "is_anomaly"]].to_dict("list")


def test_a_submission_takes_its_period_from_the_data(cli):
    for step in ("30s", "1min"):
        times = pd.date_range("2024-01-01", periods=400, freq=step, name="timestamp")
        pd.DataFrame({"volt": waves(400)[:, 0], "anomaly": 0}, times).to_csv(f"{step}.csv")
    keys = ["export", "format=kaggle", "mission.test_start=2024-01-01T01:00"]
    assert cli(*keys, "mission.path=30s.csv").code == 0 and len(pd.read_csv("results/submission.csv")) == 280
    assert cli(*keys, "mission.path=1min.csv").refused("this run has 60 s")
