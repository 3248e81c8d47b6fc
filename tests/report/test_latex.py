"""Every table and figure, compiled by pdfLaTeX."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from esabench.report.tables.latex import as_latex
from esabench.report.tables.table import SCORE, Column, Table
from tests.helpers import ROOT
from tests.report.examples import copies, hostile, spikes
from tests.report.test_comparison import KEYS, let_it_pass_for_the_archive, write_stand_in

PREAMBLE = r"\documentclass[%s]{article}\usepackage{booktabs,graphicx}\begin{document}"

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdfLaTeX")]


def compile_twice(source):
    Path("paper.tex").write_text(source, "utf-8")
    for _ in range(2):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120)
        assert done.returncode == 0, done.stdout[-2000:]
    log = Path("paper.log").read_text(errors="replace")
    faults = r"multiply defined|undefined references|Float too large|Missing character|Overfull \\hbox.*"
    assert not re.findall(faults, log)
    Path("paper.aux").unlink()


def compile_all(page):
    """Compile each setting's tables with every figure, and then the tables of all settings. Return the files' kinds."""
    folder = page.parent.relative_to(Path.cwd())
    figures = sorted(folder.glob("report_figures/*/*.pdf"))
    pictures = [rf"\noindent\includegraphics{{{file}}}\par" for file in figures]
    for columns, pattern, more in (
        ("onecolumn", "report_tables/*/*.tex", pictures),
        ("twocolumn", "report_tables/*.tex", []),
    ):
        tables = sorted(folder.glob(pattern))
        body = "\n".join([*(rf"\input{{{file}}}\clearpage" for file in tables), *more])
        compile_twice(rf"{PREAMBLE % columns}{body}\end{{document}}")
    return {file.stem for file in [*tables, *figures]}


def test_every_table_and_figure_compiles(cli, monkeypatch):
    write_stand_in(monkeypatch)
    let_it_pass_for_the_archive(monkeypatch)
    assert cli(*KEYS).code == 0
    keys = [*spikes(phases=True), "phases=all", "detectors=[global_std3,iforest]", "chance=[random]", "seeds=[1,2]"]
    assert cli("benchmark", *keys).code == 0
    assert cli("benchmark", *copies(2), "detectors=[global_std3,global_std5]", "chance=false").code == 0
    kinds = compile_all(cli("report", "figures=true").page)
    assert {"ranking", "pairs", "beside_the_paper", "phases", "leaderboard_pairs", "critical_difference"} <= kinds


def test_any_name_compiles(cli):
    hostile()
    assert {"channels", "timeline"} <= compile_all(cli("report", "figures=true").page)


@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_a_huge_table_fits_the_page_in_8_points(columns):
    names = ["tcn " + "model.window=128 " * 12, "W" * 90, "温度" * 9, *(f"entry {row}" for row in range(45))]
    spreads = [[0.1, 0.3]] * len(names)
    scores = [Column(f"{name} F", np.linspace(0, 1, len(names)), SCORE, max, spreads) for name in names[:16]]
    table = Table("T", [Column("detector", names), Column("against", names), *scores], ["/a/long/path" * 30], keys=2)
    compile_twice(rf"{PREAMBLE % columns}\pagestyle{{empty}}{as_latex('T', table, 't')}\end{{document}}")
    subprocess.run(["pdftohtml", "-xml", "-zoom", "1", "paper.pdf"], check=True, capture_output=True)
    assert min(map(int, re.findall(r'<fontspec[^>]* size="(\d+)"', Path("paper.xml").read_text()))) == 8


def test_words_among_spreads_fit_and_no_sign_is_a_bitmap():
    spreads, marks = [[0.1, 0.3], []], ["", "incomplete"]
    scores = [Column(f"F{number}", [0.2, None], SCORE, max, spreads, marks) for number in range(12)]
    names = Column("detector", ["§ † ‡", r"& % $ # _ { } \ ~ ^ < > | ` ° ± µ * [ é"])
    compile_twice(rf"{PREAMBLE % 'onecolumn'}{as_latex('T', Table('T', [names, *scores]), 't')}\end{{document}}")
    assert b"Type 3" not in subprocess.run(["pdffonts", "paper.pdf"], check=True, capture_output=True).stdout


def test_a_main_table_of_three_collections_with_seeds_stays_whole_in_two_columns():
    spreads, marks = [[], [0.1, 0.3], []], ["", "", "≤0.859"]
    scores = [Column(f"F{number}", [0.9, 0.2, None], SCORE, max, spreads, marks * (not number)) for number in range(6)]
    names = Column("detector", ["recommended †", "kmeans †", "Telemanom (2018) §"])
    latex = as_latex("T", Table("T", [names, *scores, Column("event F", [0.9, 0.2, None], SCORE, max)]), "t")
    compile_twice(rf"{PREAMBLE % 'twocolumn'}{latex}\end{{document}}")
    assert "part 1" not in latex.partition(r"\else")[0]


@pytest.mark.parametrize(("points", "tables"), [(345, 2), (470, 2), (497, 1)])
def test_a_table_stays_whole_on_a_journals_wide_page(points, tables):
    scores = [Column(f"F{number}", [0.9, 0.2], SCORE, max) for number in range(15)]
    latex = as_latex("T", Table("T", [Column("detector", ["w/o relations", "full"]), *scores]), "t")
    preamble = (PREAMBLE % "onecolumn").replace(r"\begin", rf"\textwidth={points}pt\begin")
    compile_twice(rf"{preamble}{latex}\end{{document}}")
    assert subprocess.run(["pdftotext", "paper.pdf", "-"], capture_output=True).stdout.count(b"Table") == tables


def test_the_manuals_paper_compiles(cli):
    cli("benchmark", "detectors=[global_std3,global_std5]", "chance=false")
    cli("report", "figures=true")
    (source,) = re.findall(
        r"```latex\n(\\documentclass.*?)```", (ROOT / "docs/report.md").read_text("utf-8"), re.DOTALL
    )
    compile_twice(source)
    assert Path("paper.pdf").stat().st_size > 10_000
