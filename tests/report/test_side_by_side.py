"""Collections and groups side by side, and what is said beside the public benchmarks."""

import shutil
from types import SimpleNamespace

import pandas as pd
import pytest

import esabench
from esabench.report.tables.public_benchmarks import development_notes, published_methods
from tests.helpers import SHARED, needs_real_data
from tests.report.examples import latest, tables
from tests.report.test_leaderboard import limit, write_series


def test_collections_and_groups_stand_side_by_side(cli):
    write_series("pumps/east/1.csv")
    write_series("pumps/west/1.csv", height=7, false_alarms=[500])
    write_series("radios/1.csv", false_alarms=[500, 520])
    limit("low", limit=5)
    keys = ["benchmark", *limit("high"), "collection=folder", "collection.workers=1", "chance=[always_on]"]
    for name, detectors in {"pumps": "[high,low,global_std5]", "radios": "[low,high]"}.items():
        printed = cli(*keys, f"collection.path={name}", f"collection.name={name}", f"detectors={detectors}").out
        assert "side by side" not in printed
    assert "2 collections, side by side" in cli("report").out

    table = pd.read_csv(tables() / "collections/collections.csv", index_col="detector")
    assert list(table.index) == ["low", "high", "global_std5", "always_on"]
    boards = esabench.leaderboard()
    for row in boards.itertuples():
        own = table.loc[row.label, [f"{row.collection} event F", f"{row.collection} VUS PR"]]
        assert list(own) == pytest.approx([row.event_f, row.vus_pr])
    assert table["mean event F"]["low"] == pytest.approx(boards.query("label == 'low'")["event_f"].mean())
    assert table.loc["global_std5", ["radios event F", "mean event F"]].isna().all()
    assert r"\multicolumn{2}{c}{radios}" in (tables() / "collections/collections.tex").read_text()

    assert '<span data-remarks="chance">always_on</span>' in latest().read_text()

    groups = pd.read_csv(tables() / "leaderboard-pumps/leaderboard_groups.csv", index_col="detector")
    assert list(groups.loc["high", ["east found", "east false alarms", "west found", "west false alarms"]]) == [
        1,
        0,
        0,
        1,
    ]
    cli("report", "collections=[radios,pumps]", "out=turned")
    turned = pd.read_csv("turned/report_tables/collections.csv")
    assert list(turned.filter(like="event F")) == ["radios event F", "pumps event F", "mean event F"]
    only = cli("report", "collection=radios").out
    assert "radios" in only and "pumps" not in only and cli("report", "collections=[pump]").refused("'pumps'")


@pytest.mark.slow
def test_the_main_table_explains_its_gaps_under_its_own_labels(cli):
    write_series("pumps/1.csv")
    write_series("radios/1.csv", false_alarms=[500])
    write_series("calm/1.csv", event=100, false_alarms=[500])
    limit("twin"), limit("silent", limit=99)
    keys = ["benchmark", *limit("high"), "collection=folder", "collection.workers=1", "chance=false", "seeds=[1]"]
    for name, more in {
        "pumps": ["detectors=[high,twin]"],
        "radios": ["detectors=[high,silent]", "overrides.high.label=Ours"],
        "calm": ["detectors=[high,silent]"],
    }.items():
        printed = cli(*keys, f"collection.path={name}", f"collection.name={name}", *more).out
    assert "No series has a selected event" in printed and esabench.leaderboard()["count_f"].isna().sum() == 2

    printed = cli("report").out.partition("side by side")[2]
    assert "on pumps, Ours, twin, tied; on radios, Ours, but not clearly" in printed
    assert "The mean leaves out calm" in printed and "luck is not known for Ours" in printed
    table = pd.read_csv(tables() / "collections.csv", index_col="detector")
    assert table["mean event F"]["Ours"] == pytest.approx(table.loc["Ours", ["pumps event F", "radios event F"]].mean())
    calm = esabench.leaderboard(rank_by="false_alarms").query("collection == 'calm'")
    assert dict(zip(calm["label"], calm["rank"])) == {"silent": 1, "high": 2}
    printed = cli("report", "rank_by=median_delay_seconds").out
    assert "undefined for them on some series: silent" in printed and "collections, and lower is better" in printed


def board(names, target, events, beta=0.5):
    standing = SimpleNamespace(record=SimpleNamespace(scored_channels=[target]))
    series = [SimpleNamespace(name=name, events=events, standing=standing) for name in names]
    return SimpleNamespace(series=series, events=events * len(names), beta=beta)


def test_published_methods_need_the_same_series_and_events():
    nab, skab = [f"realTweets/{number}" for number in range(58)], [f"valve1/{number}" for number in range(34)]
    best = published_methods(board(nab, "value", 2))[0]
    assert (best.name, best.found, best.missed, best.false_alarms, best.event_f) == ("contextOSE", 92, 24, 64, 0.6215)
    assert published_methods(board(skab, "Accelerometer1RMS", 1))[0].event_f == 0.8735
    assert published_methods(board(skab, "Accelerometer1RMS", 1, beta=1))[0].bound == "≤0.954"
    assert published_methods(board(["P-1"], "telemetry", 3))[0].event_f is None
    for other in (board(nab[:29], "value", 4), board(nab, "value", 1), board(["P-1"], "volt", 3)):
        assert not published_methods(other)


def test_a_detector_is_said_to_be_developed_only_on_the_benchmarks_present():
    def notes(detectors, *described):
        series = board(*described, 1).series
        ensemble = SimpleNamespace(members=[SimpleNamespace(detector="recommended")])
        entries = [
            SimpleNamespace(detector=name, series=series, described=ensemble if name == "ensemble" else None)
            for name in detectors
        ]
        return "".join(development_notes(entries))

    assert "recommended was developed on MSL's" in notes(["recommended", "sub_pca"], ["M-1"], "telemetry")
    assert "tcn, kmeans were developed on half" in notes(["tcn", "kmeans", "hbos"], ["omi-1"], "metric_1")
    assert "ensemble was developed on MSL's" in notes(["ensemble"], ["M-1"], "telemetry")
    assert not notes(["sub_pca"], ["M-1"], "telemetry") + notes(["recommended"], ["M-1"], "volt")


@pytest.mark.slow
@needs_real_data
@pytest.mark.parametrize(
    ("keys", "published", "developed"),
    [
        (["collection=skab", "skab.zip"], "0.874", "half of SKAB's series"),
        (["collection=nab", "nab.zip"], "0.622", "half of NAB's series"),
        (["collection=smap_msl", "collection.series=[M-1,P-1]", "smap-msl-original.zip"], "≤0.833", "MSL's streams"),
    ],
)
def test_the_real_collections_have_both_sides_caveats(cli, keys, published, developed):
    *keys, archive = keys
    shutil.copy(SHARED / "real" / archive, archive)
    result = cli("benchmark", *keys, f"collection.path={archive}", "detectors=[recommended]", "chance=false")
    latex = (tables() / "leaderboard.tex").read_text()
    assert published in result.out and published.lstrip("≤") in latex and "by count F" not in result.out
    assert developed in result.out and developed in latex
