"""Where a report's files go, and its figures."""

import re
import shutil
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

import esabench
from esabench.config.composing import Configs
from esabench.ranking.variants import unusual_settings
from esabench.report.figures.drawing import charts, saving
from esabench.report.figures.drawing.canvas import STYLE
from esabench.report.folder import ReportFolder
from tests.helpers import ROOT, scoring, write_mission
from tests.report.examples import HOSTILE, contents, hostile, latest, spikes

LATEST = Path("results/report.html")


def links(page):
    return [
        page.parent / unquote(link)
        for link in re.findall(r'<a href="(.*?)"', page.read_text("utf-8").partition("</footer>")[0])
    ]


def test_no_report_overwrites_another(cli):
    keys = ["benchmark", *spikes(), "chance=false"]
    first = cli(*keys, "detector=global_std3").page
    before = contents(first.parent)
    second = cli(*keys, "detector=global_std3", "detector.threshold.level=5").page
    assert re.fullmatch(r"mission-global_std3-\w{6}", first.parent.name) and first.parents[1].name == "reports"
    assert second != first and latest().samefile(second)
    assert LATEST.stat().st_size < 500 and not Path("results/report_tables").exists()

    filtered = cli("report", "detector=global_std3").page
    assert filtered.parent.name.startswith("only-global_std3-") and latest().samefile(second)
    assert cli("report", "out=a b.html").page == Path("a b.html").absolute()
    assert latest().samefile(second)
    everything = cli("report").page
    assert everything.parent.name == "all" and latest().samefile(everything)
    assert contents(first.parent) == before
    assert cli(*keys, "device=cpu", "detector=global_std3").page == first
    for page in (first, filtered, everything, Path("a b.html")):
        assert len(links(page)) > 15 and all(link.is_file() for link in links(page))

    LATEST.unlink()
    assert cli("report", "detector=global_std3").page == filtered and latest().samefile(filtered)
    Path("mine.html").write_text("mine")
    assert cli("report", "out=mine.html").refused("overwrite=true") and Path("mine.html").read_text() == "mine"
    assert cli("report", "close_ups=some").refused("close_ups must be")
    assert cli("report", "figures=true", "close_ups=[e99]").refused("Did you mean 'e9'")


def test_tables_beside_the_link_are_removed_only_if_a_report_wrote_them(cli):
    beside = Path("results/report_tables")
    ReportFolder(beside).fill({"stale.csv": b"1"})
    (beside / "ranking.csv").write_text("setting,detector\n")
    assert cli("benchmark", *spikes(), "chance=false", "detector=global_std3").code == 0
    assert [file.name for file in beside.glob("*.csv")] == ["ranking.csv"]


def test_a_folder_loses_its_stale_files_and_none_of_the_users(capfd):
    path = Path("tables")
    path.mkdir()
    (path / "ranking.tex").write_text("mine")
    ReportFolder(path).fill({"a/x": b"1", "b/x": b"1", "edited": b"1", "kept": b"1", "ranking.tex": b"1"})
    for name in ("b/notes", "edited", "kept"):
        (path / name).write_text("mine")
    ReportFolder(path).fill({"edited": b"2", "new": b"2"})
    left = contents(path)
    del left[".esabench.json"]
    assert left == {"new": b"2"} | dict.fromkeys(["b/notes", "edited", "kept", "ranking.tex"], b"mine")
    assert not (path / "a").exists() and "edited is not as a report wrote it" in capfd.readouterr().err


def test_a_report_that_was_cut_short_is_completed(monkeypatch):
    path = Path("tables")
    ReportFolder(path).fill({"a": b"1", "b": b"1"})
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr("esabench.report.folder.delete_file", None)
        ReportFolder(path).fill({"a": b"2"})
    ReportFolder(path).fill({"a": b"3"})
    assert (path / "a").read_bytes() == b"3" and not (path / "b").exists()


def texts(svg):
    return ["".join(each.itertext()) for each in ElementTree.parse(svg).findall(".//{*}text")]


@pytest.mark.slow
def test_figures_are_a_column_wide_and_drawn_once(cli, monkeypatch):
    hostile()
    style = dict(matplotlib.rcParams)
    page = cli("report", "figures=true", f"close_ups=['{HOSTILE[2]}']").page
    assert dict(matplotlib.rcParams) == style
    files = sorted(page.with_name("report_figures").glob("*/*"))
    assert [file.stem.split("-")[0] for file in files[::2]] == ["event", "intervals", "over_time", "timeline"]
    assert set(files) <= set(links(page))
    for pdf, svg in zip(files[::2], files[1::2]):
        assert b"/MediaBox [ 0 0 252 " in pdf.read_bytes() and b"/Type3" not in pdf.read_bytes()
        assert {"Simulated data", "=1+1"} <= set(texts(svg)) and r"$\input{x}$ é ж" in " ".join(texts(svg))
    assert "threshold" in texts(files[1]) and "event F0.5, with its 95% interval" in texts(files[3])

    monkeypatch.setattr(saving, "drawn", lambda *_: pytest.fail("an unchanged figure was drawn again"))
    other = cli("report", "figures=true", "close_ups=0").page
    assert len(list(other.parent.rglob("*.pdf"))) == 3
    drawn = []
    monkeypatch.setattr(saving, "drawn", lambda plot, _: drawn.append(plot.name) or {"pdf": b"1", "svg": b"1"})
    cli("report", "figures=true", "close_ups=0", "detector=a_b%c")
    assert drawn == ["intervals", "timeline", "over_time"]


@pytest.mark.slow
def test_runs_of_the_first_release_get_every_figure(cli):
    shutil.unpack_archive(ROOT / "tests/released/fb84a4c/store.zip")
    page = cli("report", "figures=true", "close_ups=all").page
    kinds = {link.stem.split("-")[0] for link in links(page) if link.suffix == ".pdf"}
    of_a_search = {"best_by_trial", "slice"}
    assert kinds == {"intervals", "timeline", "over_time", "event", "false_alarm", "training", *of_a_search}
    assert all(link.stat().st_size for link in links(page))


@pytest.mark.slow
def test_a_ranking_without_events_or_without_results_gets_the_figures_that_apply(cli):
    keys = ["benchmark", *spikes(events=0), "chance=false", "figures=true"]
    quiet = cli(*keys, "detector=global_std5").page
    assert {file.stem for file in quiet.parent.rglob("*.pdf")} == {"timeline", "over_time", "false_alarm-global_std5-1"}
    failed = cli(*keys, *scoring("broken", "1 / 0"), "detector=broken")
    assert failed.code == 1 and failed.page.is_file() and not list(failed.page.parent.rglob("*.pdf"))


@pytest.mark.slow
def test_figures_draw_the_dynamic_threshold_of_the_channel_that_alarmed(cli):
    quiet, loud = np.random.default_rng(0).uniform(-1, 1, (2, 4000))
    loud[3500:3520] = 9
    keys = write_mission(
        {"quiet": quiet, "loud": loud}, [("e", name, 3500, 3519) for name in ("quiet", "loud")], test_start=500
    )
    run = esabench.run("global_std5", *keys, "threshold=dynamic")
    (svg,) = cli("report", "figures=true").page.parent.rglob("event-e.svg")
    assert "its smoothed error on loud" in " ".join(texts(svg)) and "stroke-dasharray" in svg.read_text()
    error, upper, _ = (line.get_ydata() for line in run.plot(event="e", channels="loud").axes[1].lines)
    stored = run.table("views", kind="event").iloc[0]
    assert error[0] < upper[0] and (error > upper).any() and error.max() == stored["score"].max()


def test_the_critical_difference_diagram_holds_long_labels():
    labels = ["W" * 60, "an ablation without attention, and with a window of 512 rows", "hbos"]
    axis = "mean rank by a_metric_of_the_users_own_with_a_long_name; lower is better"
    numbers = {"labels": labels, "ranks": [1.2, 1.9, 2.9], "rivals": 3, "cliques": [(0, 1)], "axis": axis}
    with matplotlib.rc_context(STYLE):
        figure = charts.critical_difference(numbers)
        drawn = figure.get_tightbbox()
    assert figure.bbox_inches.contains(*drawn.p0) and figure.bbox_inches.contains(*drawn.p1)
    assert figure.axes[0].get_position().width > 0.45


def test_a_missions_own_settings_add_nothing_to_its_name():
    for mission in ("demo", "mission1", "mission2"):
        run = SimpleNamespace(
            config=Configs().resolve("run", [f"mission={mission}"]), record=SimpleNamespace(split="test")
        )
        assert unusual_settings(run) == {}
        run.config["beta"] = 1
        assert unusual_settings(run) == {"beta": 1}
