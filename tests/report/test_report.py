"""What the tables say."""

import html
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.metrics import registry
from esabench.ranking import statistics
from esabench.ranking.standings import standings
from esabench.report import writer
from esabench.report.figures import series as figures
from esabench.report.sections import sections_of
from esabench.report.tables.formats import as_csv, as_markdown
from esabench.report.tables.latex import as_latex
from esabench.report.tables.latex_text import escaped
from esabench.report.tables.table import COUNT, REMARKS, SCORE, Column, Table, cut
from esabench.store.runs import all_runs, open_run
from tests.helpers import mini, write_mission
from tests.report.examples import HOSTILE, hostile, latest, spikes, tables, tables_of

OWN = "mission-all-full"
TWO = ["detectors=[global_std3,global_std5]", "chance=false"]


def test_names_stay_text_in_every_file(cli):
    hostile()
    printed = cli("report").out
    assert all(name in printed for name in HOSTILE)
    assert sorted(map(str, Path().iterdir())) == ["data", "mission", "results"] and not list(Path().rglob("x"))
    text = latest().read_text("utf-8")
    assert HOSTILE[0] not in text and HOSTILE[0] in html.unescape(text) and "Simulated data" in text
    for file in tables().rglob("*.csv"):
        cells = pd.read_csv(file, header=None, dtype="str").stack().dropna()
        assert not cells.str.startswith("=").any() and cells.str.contains("simulated").any(), file
    for folder in (tables(), tables_of(OWN)):
        assert set(pd.read_csv(folder / "ranking.csv")["detector"]) == {*HOSTILE, "'=1+1"} - {"=1+1"}
    latex, markdown = (tables() / "channels.tex").read_text("utf-8"), (tables() / "channels.md").read_text("utf-8")
    assert r"a\_b\%c" in latex and "<" not in latex and r"\input" not in latex and r"\<script\>" in markdown


def test_the_tables_hold_the_runs_figures(cli):
    cli("benchmark", *mini(), "detectors=[global_std3,hbos]", "chance=false")
    frame, ranking = esabench.results(), pd.read_csv(tables() / "ranking.csv")
    assert list(ranking["detector"]) == list(frame["detector"]) and list(frame["rank"]) == [1, 2]
    assert list(ranking["event F"]) == pytest.approx(list(frame["event_f"]), abs=1e-15)
    assert rf"\textbf{{{frame['event_f'][0]:.3f}}}" in (tables() / "paper_table.tex").read_text()
    assert not (tables() / "beside_the_paper.csv").exists()
    assert cli("report", "detector=hbso").refused("'hbos'")


def test_a_settings_files_have_plain_numbers_spreads_and_labels(cli):
    result = cli("benchmark", *spikes(), "detectors=[global_std3,iforest]", "chance=[random]", "seeds=[1,2]", "beta=2")
    words = {"setting", "detector", "against", "metric", "decided by", "clear lead", "differs", "by", "kind"}
    for file in tables_of(OWN).glob("*.csv"):
        assert set(pd.read_csv(file).select_dtypes(exclude="number")) <= {*words, "channel", "device"}, file
        assert (tables() / file.name).read_text() == file.read_text()
    runs = esabench.results().query("detector == 'iforest'")
    row = pd.read_csv(tables_of(OWN) / "ranking.csv", index_col="detector").loc["iforest"]
    wanted = [runs["event_f"].mean(), runs["event_f"].std(), runs["detected_events"].mean(), 12]
    assert list(row[["event F", "event F std", "found", "events"]]) == pytest.approx(wanted) and wanted[1] > 0
    delay = pd.read_csv(tables_of(OWN) / "operation.csv", index_col="detector").loc["iforest", "median delay (s)"]
    assert delay == pytest.approx(runs["median_delay_seconds"].mean())

    latex = (tables_of(OWN) / "ranking.tex").read_text()
    assert rf"{wanted[0]:.3f}$\pm${wanted[1]:.3f}" in latex
    assert all("F is F2," in text for text in (latex, result.out, result.page.read_text("utf-8")))
    labels = [re.findall(r"\\label\{(.*)\}", file.read_text()) for file in tables_of(OWN).glob("*.tex")]
    assert all(labels) and len({own[0] for own in labels}) == len(labels)


def best_of(table):
    return {(row, column) for row, cells in enumerate(table.rows) for column, cell in enumerate(cells) if cell.is_best}


def test_the_best_is_bold_with_its_ties_and_never_chance():
    columns = [
        Column("detector", ["a", "b", "c", "chance"]),
        Column("F", [0.5001, 0.5004, None, 0.9], SCORE, max),
        Column("false", [3, 1, 2, 0], COUNT, min),
    ]
    table = Table("T", columns, apart=3)
    assert best_of(table) == {(0, 1), (1, 1), (1, 2)}
    assert r"b & \textbf{0.500} & \textbf{1} \\" in as_latex("T", table, "tab:t")
    by_row = Table("T", [replace(column, best=None) for column in columns], is_best_by_row=True)
    assert best_of(by_row) == {(0, 2), (1, 2), (3, 1)}


def test_a_name_that_looks_like_a_number_or_like_another_column_stays_text():
    table = Table("T", [Column("detector", ["1,000", "007*"]), Column("detector", [0.25, None], SCORE)])
    assert as_csv({"s": table}) == 'setting,detector,detector (2)\ns,"1,000",0.25\ns,007*,\n'
    assert "| --- | --: |\n| 1,000 | 0.250 |" in as_markdown({"s": table})


def test_a_large_table_is_cut_into_parts_that_lose_nothing():
    numbers = [Column(f"c{column}", range(column, 4000, 100), COUNT) for column in range(13)]
    table = Table("T", [Column("row", [f"r{row}" for row in range(40)]), *numbers], is_best_by_row=True)
    pieces = cut(table, [range(1, 7), range(7, 14)], 30)
    assert [(len(piece.rows), len(piece.columns)) for piece in pieces] == [(20, 7), (20, 7), (20, 8), (20, 8)]
    cells = sorted(cell.text for piece in pieces for row in piece.rows for cell in row[1:])
    assert cells == sorted(cell.text for row in table.rows for cell in row[1:]) and len(set(cells)) == 520
    assert {piece.columns[column].name for piece in pieces for _, column in best_of(piece)} == {"c12"}
    wide, narrow = (re.findall(r"\\label\{(.*)\}", text) for text in as_latex("T", table, "t").split(r"\else"))
    assert wide == ["t", "t:2"] and narrow == ["t", "t:2", "t:3", "t:4"]


def test_latex_drops_the_columns_that_say_nothing():
    columns = [
        Column("detector", ["a", "b", "published"]),
        Column("F", [0.0, 0.0, None], SCORE, max),
        Column("undefined", [None] * 3, SCORE, max),
        Column("failed", [0, 0, None], COUNT),
        Column("blank", [""] * 3),
        Column("kind", ["", "tuned, chance", "published"], REMARKS),
    ]
    latex = as_latex("T", Table("T", columns), "t")
    assert r"b $\dagger$ $\ddagger$ & " in latex and r"$\dagger$ tuned; $\ddagger$ chance; $\S$ published." in latex
    assert r"detector & F \\" in latex and "every row that has it: failed: 0." in latex


def test_a_new_metric_reaches_the_tables_and_may_be_better_low(cli, monkeypatch):
    keys = spikes()
    esabench.run("global_std5", *keys, name="earlier")
    metric = registry.SampleMetric(
        "flagged",
        "few alarms",
        lambda samples: {"flagged": float(len(samples.alarms))},
        "flags",
        higher_is_better=False,
    )
    for known in (registry.SAMPLE_METRICS, registry.METRICS):
        monkeypatch.setitem(known, "flagged", metric)
    for detector in ("global_std3", "global_std5"):
        run = esabench.run(detector, *keys, "beta=0.5", name=f"{detector}_later")
    assert "flagged" in cli("score", f"alarms={run.folder / 'alarms.parquet'}", *keys).out
    assert cli("report").code == 0
    ranks = pd.read_csv(tables() / "ranks_by_metric.csv", index_col="detector")["flagged"]
    assert dict(ranks.fillna(0)) == {"global_std5_later": 1, "global_std3_later": 2, "earlier": 0}


def test_a_run_prints_in_brief_and_score_in_full(cli):
    keys = spikes()
    brief = cli("run", *keys, "detector=global_std5").out
    folder = Path(brief.split("Run: ")[1].strip())
    assert all(text in brief for text in ("affiliation F", "6 of 12 events found", "Look-ahead: none", "metrics.json"))
    assert "TaPR" not in brief and len(brief.splitlines()) <= 15
    assert "eTaPR F1" in cli("score", f"alarms={folder / 'alarms.parquet'}", *keys).out


@pytest.mark.parametrize(
    ("text", "latex"),
    [("Zoë's Δt", r"Zo\"{e}'s $\Delta$t"), ("a--b", "a-{}-b"), ("温", r"\esabenchchar{温}{6E29}")],
)
def test_text_in_latex(text, latex):
    assert escaped(text) == latex


def test_no_lead_is_clear_on_one_event_and_a_perfect_score_has_no_star(cli):
    keys = [*spikes(events=1), "detectors=[global_std3,global_std5]", "chance=[always_on]"]
    result = cli("benchmark", *keys, "overrides.global_std5.threshold.level=99")
    assert "too few events" in result.out and "yes" not in result.out
    assert "too few events" in (tables_of(OWN) / "uncertainty.tex").read_text()
    assert pd.read_csv(tables_of(OWN) / "uncertainty.csv")["clear lead"][0] == "too few events"
    assert list(esabench.results()["alarming_precision"]) == [1, 0, 1]  # The last is that of chance.
    assert "1.000*" not in result.out and "0.000*" in result.out


@pytest.mark.slow
def test_a_sweep_leaves_every_detector_a_place_and_one_row(cli, monkeypatch):
    monkeypatch.setattr(statistics, "MOST_ENTRIES", 3)
    keys = spikes(phases=True)
    cli("benchmark", *keys, "phases=all", *TWO, "overrides.global_std5.threshold.level=99")
    for level in (3.1, 3.2, 6):
        esabench.run("global_std3", *keys, "phase=late", f"detector.threshold.level={level}")
    assert "These are 3 of 5 entries" in cli("report").page.read_text("utf-8")
    (late,) = [each for each in standings(all_runs(Path("results"))) if len(each.entries) == 5]
    assert late.finished[-1].label == "global_std5 threshold.level=99"
    assert [each["label"].split()[0] for each in figures.overview(late)["detectors"]] == [
        *["global_std3"] * 2,
        "global_std5",
    ]
    table = pd.read_csv(tables_of("mission-late-full") / "phases.csv")
    assert list(table["detector"]) == ["global_std3", "global_std5"] and table.notna().all(axis=None)
    latex = (tables_of("mission-late-full") / "phases.tex").read_text()
    assert "global\\_std5 threshold.level=99 in late" in latex and "global\\_std3 threshold.level" not in latex


def close_ups_of(run):
    (section,), _ = sections_of(standings([open_run(run.folder)]), with_series=False)
    return section.close_ups


def test_a_false_alarms_close_up_begins_with_its_cause_and_has_the_threshold():
    run = esabench.run("global_std5", *spikes())
    view = close_ups_of(run)[-1]
    assert view["channels"][0]["name"] == "d" and view["responses"][0]["level"] == 5


def test_a_spike_survives_and_close_ups_yield_to_the_size_limit(cli, monkeypatch):
    values = np.zeros(20_000)
    values[15_001] = 7
    run = esabench.run("global_std5", *write_mission({"a": values}, [("e", "a", 12_000, 18_000)]))
    band = close_ups_of(run)[1]["channels"][0]["band"]
    assert len(band["levels"]) <= 320 and band["low"] + band["step"] * max(band["levels"]) == pytest.approx(7)
    monkeypatch.setattr(writer, "BYTES_FOR_CLOSE_UPS", 10)
    assert cli("report").code == 0 and "Left out to keep the page small" in latest().read_text()
