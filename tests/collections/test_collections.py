"""Collections in their publishers' layouts, made up here, and their leaderboards."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, wilcoxon

import esabench
from esabench.ranking.statistics import holm, signed_rank_p
from tests.helpers import SHARED, needs_real_data, plug_in, write_mission
from tests.report.examples import latest, tables

ONE_DETECTOR = ["detectors=[global_std5]", "chance=false", "collection.workers=1"]


def noise(rows, anomalies=(), seed=0):
    """Return values within 1 of zero, but for 30 more on each (first, last) range of rows."""
    values = np.random.default_rng(seed).uniform(-1, 1, rows)
    for first, last in anomalies:
        values[first : last + 1] += 30
    return values


def labels(rows, anomalies):
    return (noise(rows, anomalies) > 10).astype(int)


def write(name, table, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(name, index=False, **options)


def write_nasa(streams=6):
    """Stream n has one anomaly that shows, one that does not, and n spikes that are not labelled."""
    rows = []
    for name in [*(f"S-{number}" for number in range(streams)), "twice", "unlisted"]:
        spikes = [(row, row) for row in range(200, 200 + 10 * int(name[2:] if "-" in name else 0), 10)]
        for part, values in (("train", noise(300)), ("test", noise(400, [(50, 60), *spikes], 1))):
            Path(f"nasa/data/{part}").mkdir(parents=True, exist_ok=True)
            np.save(f"nasa/data/{part}/{name}.npy", np.column_stack([values, np.zeros(len(values)), values > 0.9]))
        rows.append((name, "SMAP" if len(rows) < streams / 2 else "MSL", "[[100, 110], [50, 60]]"))
    table = pd.DataFrame([*rows[:-1], rows[-2]], columns=["chan_id", "spacecraft", "anomaly_sequences"])
    write("nasa/labeled_anomalies.csv", table)
    return ["collection=smap_msl", "collection.path=nasa"]


def counts(table):
    return table[["found", "missed", "false_alarms"]].to_numpy().tolist()


def test_nasas_layout_from_a_zip_with_failures_groups_and_chance(cli):
    keys = [*write_nasa(), f"collection.path={shutil.make_archive('nasa', 'zip', 'nasa')}"]
    source = """
        class Model:
            def fit(self, train): assert train.columns == ["telemetry", "command_2"] and train.targets == ["telemetry"]
            def score(self, test):
                if (test.column("telemetry") > 10).sum() < 13: raise __import__("esabench").EsabenchError("too calm")
                return np.abs(test.column("telemetry"))
    """
    flags = plug_in("picky", source, "{_target_: esabench.thresholds.Fixed, level: 5}")
    result = cli("benchmark", *keys, *flags, "detectors=[picky,global_std5]", "chance=[always_on]")
    assert result.code == 1 and result.out.count("detector") == 1 and "[1/" not in result.err, result
    assert "twice is listed twice, unlisted is not listed" in result.err and "picky failed on S-0, S-1" in result.out
    assert "published" not in result.out  # These are not NASA's streams.

    board, runs = esabench.leaderboard().set_index("label"), esabench.results()
    assert list(board.index) == ["global_std5", "picky", "always_on"] and list(board["failed"]) == [0, 2, 0]
    assert counts(board) == [[6, 6, 15], [4, 8, 14], [12, 0, 0]] and set(board["series"]) == {6}
    summed = runs.groupby("detector")[["detected_events", "false_alarms"]].sum().loc[board.index]
    assert summed.to_numpy().tolist() == board[["found", "false_alarms"]].to_numpy().tolist()
    # Each of 6 streams has 399 - 20 nominal minutes. A spike is alarmed for one, and a true alarm one beyond its label.
    precision = 6 / 21 * (1 - 21 / (6 * 379))
    own = board.loc["global_std5"]
    assert own["event_f"] == pytest.approx(1.25 * precision * 0.5 / (0.25 * precision + 0.5))
    assert own["count_f"] == pytest.approx(1.25 * 6 / (1.25 * 6 + 0.25 * 6 + 15))
    assert own["event_f_low"] < own["event_f"] < own["event_f_high"]
    assert (own["rank"], own["mean_rank"], board["count_f"]["always_on"]) == (1, 1, 1)
    by_group = esabench.leaderboard(by_group=True).query("label == 'global_std5'").set_index("group")
    assert dict(by_group["false_alarms"]) == {"MSL": 12, "SMAP": 3}

    assert counts(pd.read_csv(tables() / "leaderboard.csv")) == counts(board)
    assert "picky" in (tables() / "leaderboard.tex").read_text()
    assert "Critical differences" not in latest().read_text()  # One ranked entry makes no diagram.
    assert latest().stat().st_size < 100_000
    assert "timeline" in cli("report", "mission=smap_msl-S-3").page.read_text()


def test_a_changed_series_is_read_again_and_only_it_is_computed(cli):
    keys = ["benchmark", *write_nasa(3), *ONE_DETECTOR]
    assert cli(*keys).code == 0 and counts(esabench.leaderboard()) == [[3, 3, 3]]
    np.save("nasa/data/test/S-2.npy", np.column_stack([noise(400, [(50, 60), (100, 110)])] * 3))
    assert cli(*keys).code == 0 and counts(esabench.leaderboard()) == [[4, 2, 1]]
    assert len(esabench.results(superseded=True)) == 4


def test_an_entry_that_has_not_run_on_a_series_misses_its_events(cli):
    keys = ["benchmark", *write_nasa(2), *ONE_DETECTOR]
    assert cli(*keys).code == cli(*keys, "detector.threshold.level=6", "collection.series=[*0]").code == 0
    board = esabench.leaderboard().set_index("label").sort_index()
    assert counts(board) == [[2, 2, 1], [1, 3, 0]] and board["failed"]["global_std5 threshold.level=6"] == 1
    assert "has not run with its current code on S-1" in cli("report").out


def write_nab():
    times = pd.date_range("2014-04-01", periods=6000, freq="5min")
    for folder in ("data", "results/numenta"):
        write(f"set/NAB/{folder}/real/cpu.csv", pd.DataFrame({"timestamp": times, "value": noise(6000, [(900, 901)])}))
    Path("set/NAB/labels").mkdir()
    windows = {"real/cpu.csv": [[f"{times[850]}.000000", f"{times[950]}.000000"]]}
    Path("set/NAB/labels/combined_windows.json").write_text(json.dumps(windows))
    return "real/cpu", "real", times[750]


def write_skab():
    times = pd.date_range("2020-03-09 10:14:33", periods=1000, freq="1s")
    table = pd.DataFrame({"datetime": times, "Current": noise(1000), "Volume Flow RateRMS": noise(1000, [(570, 700)])})
    write("set/data/anomaly-free/anomaly-free.csv", table, sep=";")
    marks = {"anomaly": labels(1000, [(570, 700)]) * 1.0, "changepoint": labels(1000, [(800, 800)]) * 1.0}
    write("set/data/valve1/0.csv", table.assign(**marks), sep=";")
    return "valve1/0", "valve1", times[400]


def write_tsb_ad():
    name = "001_NAB_id_1_Facility_tr_500_1st_700"
    write("set/File_List/TSB-AD-U.csv", pd.DataFrame({"file_name": [f"{name}.csv"]}))
    write(
        f"set/TSB-AD-U/{name}.csv", pd.DataFrame({"Data": noise(900, [(700, 720)]), "Label": labels(900, [(700, 720)])})
    )
    return name, "NAB", pd.Timestamp("2018-01-01")


@pytest.mark.parametrize(("name", "writer"), [("nab", write_nab), ("skab", write_skab), ("tsb_ad", write_tsb_ad)])
def test_each_layout_and_its_training_part(cli, name, writer):
    series, group, test_start = writer()
    result = cli("benchmark", f"collection={name}", "collection.path=set", *ONE_DETECTOR)
    assert result.code == 0 and counts(esabench.leaderboard()) == [[1, 0, 0]], result
    record = json.loads(Path(esabench.results()["folder"][0], "run.json").read_text())
    assert record["part_of"].items() > {"collection": name, "series": series, "group": group}.items()
    assert pd.Timestamp(record["span"][0]) == test_start and (name != "tsb_ad" or "T06:39" in record["span"][1])


def test_a_folder_of_missions_and_files_with_and_without_times(cli):
    values, marks = noise(600, [(400, 410)]), labels(600, [(400, 410)])
    write_mission({"a": values}, [("e", "a", 400, 410)], "set/ground/mission")
    write("set/timed.csv", pd.DataFrame({"UTC": pd.date_range("2024", periods=600), "x": values, "anomaly": marks}))
    write("set/plain.csv", pd.DataFrame({"x": values, "mode": "ON", "label": marks}), sep=";")
    write("set/index.csv", pd.DataFrame({"file": ["plain.csv"], "owner": ["power"]}))
    result = cli("benchmark", "collection=folder", "collection.path=set", *ONE_DETECTOR)
    assert result.code == 0 and counts(esabench.leaderboard()) == [[3, 0, 0]] and "index.csv" in result.err, result


def test_other_folders_and_other_settings_of_the_data_are_other_leaderboards(cli):
    table = pd.DataFrame({"x": noise(600, [(400, 410)]), "quiet": noise(600), "fault": labels(600, [(400, 410)])})
    for name in ("one/a.csv", "one/b.csv", "two/a.csv"):
        write(name, table)
    keys = ["benchmark", "collection=folder", "mission.label_column=fault", *ONE_DETECTOR]
    for more in (["one"], ["two"], ["one", "channels=[quiet]", "collection.series=[a.csv]"]):
        assert cli(*keys, f"collection.path={more[0]}", *more[1:]).code == 0
    board = esabench.leaderboard()
    names = board["collection"].str.removeprefix(f"folder collection.path={Path.cwd()}/")
    assert dict(zip(names, board["found"])) == {"one": 2, "two": 1, "one channels=['quiet']": 0}


def test_a_reader_plugs_in(cli):
    source = """
        import esabench, pandas as pd
        class Reader:
            def names(self, files): return ["<b>one</b>", "=two"]
            def read(self, files, name):
                values = np.arange(200) % 2 + 99 * (np.arange(200) == 150)
                return esabench.Series(pd.DataFrame({"x": values}), 100, [(150, 150)])
    """
    flags = plug_in("own", source)
    Path("plugs/collection").mkdir()
    Path("plugs/collection/ours.yaml").write_text("reader: {_target_: own.Reader}")
    assert cli("benchmark", *flags, "collection=ours", "collection.path=plugs", *ONE_DETECTOR).code == 0
    assert counts(esabench.leaderboard()) == [[2, 0, 0]] and "<b>one" not in latest().read_text()
    assert "'=two" in (tables() / "leaderboard_series.csv").read_text()


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        ("collection=smap_msl", "collection.path is needed"),
        ("collection.path=nasa", "as in collection=folder"),
        ("collection=nab collection.path=nasa", "holds no labels/combined_windows.json"),
        ("collection=skab collection.path=nasa", "holds no series"),
        ("collection=smap_msl collection.path=nasa collection.series=[S0]", "Did you mean 'S-0'"),
        ("collection=smap_msl collection.path=nasa mission=demo", "does not go with collection="),
        ("collection=smap_msl collection.path=nasa", "'S-1' in"),
        (
            "collection=smap_msl collection.path=nasa collection.series=S-0 mission.test_start=2030-01-01",
            "series 'S-0'",
        ),
    ],
)
def test_a_mistake_gets_one_line(cli, keys, phrase):
    write_nasa(2)
    Path("nasa/data/test/S-1.npy").write_text("cut off")
    assert cli("benchmark", *keys.split()).refused(phrase)


def test_tune_holds_out_whole_series(cli):
    keys = ["tune", *write_nasa(4), "++search.threshold.level=[5]", "++search.post.min_length=[3min]", "trials=2"]
    result = cli(*keys, "collection.workers=1")
    assert result.code == 0 and "The winner is trial 1" in result.out, result
    tuned, tested = (esabench.results(folder)["mission"].str[-3:] for folder in ("results/studies/runs", "results"))
    assert len(tuned) == 4 and sorted({*tuned, *tested}) == ["S-0", "S-1", "S-2", "S-3"] and len(tested) == 2
    assert counts(esabench.leaderboard()) == [[2, 2, 0]] and len(esabench.leaderboard(by_group=True)) == 2


def test_pairs_are_tested_over_the_series(cli):
    keys = [*write_nasa(7), *ONE_DETECTOR, "detector.threshold.level=5,6,999"]
    assert cli("benchmark", *keys).code == 0
    pairs = pd.read_csv(tables() / "leaderboard_pairs.csv")
    # Seven wins of seven have p = 2 / 2**7, and there are three pairs.
    assert sorted(pairs["Holm's p"]) == [6 / 2**7, 6 / 2**7, 1] and sorted(pairs["differs"]) == ["no", "yes", "yes"]
    assert list(esabench.leaderboard()["mean_rank"]) == [1.5, 1.5, 3]
    assert list(esabench.leaderboard()["win_rate"]) == [0.75, 0.75, 0]
    assert latest().read_text().count('<div class="clique"') == 1
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


@needs_real_data
@pytest.mark.slow
def test_nasas_zip_gives_the_counts_of_its_streams_as_missions(cli):
    detectors = ["detectors=[classical,robust_limits,sliding_distance]", "chance=false"]
    zipped = cli("benchmark", "collection=smap_msl", f"collection.path={SHARED}/real/smap-msl-original.zip", *detectors)
    folders = ["collection=folder", f"collection.path={SHARED}/real/smap-msl", "mission.test_start=2018-01-01"]
    cli("benchmark", *folders, *detectors)
    runs = esabench.results()
    runs[["collection", "stream"]] = runs["mission"].str.split("-", n=1, expand=True)
    table = runs.set_index(["collection", "stream", "detector"])[
        ["events", "detected_events", "false_alarms"]
    ].sort_index()
    assert len(table) == 2 * 80 * 9
    pd.testing.assert_frame_equal(table.loc["smap_msl"], table.loc["folder"])
    assert all(figure in zipped.out for figure in ("0.859", "0.756", "tuned on the test set"))


@pytest.mark.parametrize(("count", "decimals"), [(2, 9), (9, 0), (40, 9), (50, 9), (51, 9), (120, 1), (900, 0)])
def test_the_signed_rank_test_is_scipys(count, decimals):
    differences = np.random.default_rng(count).normal(0.4, 2, count).round(decimals)
    assert signed_rank_p(differences) == pytest.approx(wilcoxon(differences[differences != 0]).pvalue, 1e-9, 0)
    assert signed_rank_p(0 * differences) == 1


def test_the_signed_rank_test_stays_exact_with_ties():
    """All 20 ranks are equal, so it is the sign test. SciPy would approximate it, as 0.025."""
    assert signed_rank_p(np.array([1.0] * 15 + [-1.0] * 5)) == pytest.approx(binomtest(5, 20).pvalue)
