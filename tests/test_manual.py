"""The manual against the code."""

import os
import re
import sys
import tomllib
from pathlib import Path
from unittest.mock import MagicMock

import pytest
import yaml

import esabench
from esabench.cli import COMMANDS
from esabench.conf_files import CONF, options
from esabench.config.composing import Configs
from esabench.config.overrides import flattened
from scripts.generated.notebook import notebook
from scripts.generated.reference import reference
from tests.helpers import EXAMPLES, ROOT, telemetry, waves

REFERENCE = (ROOT / "docs/reference.md").read_text("utf-8")


def test_what_is_generated_is_up_to_date():
    assert reference() == REFERENCE, "run scripts/manual"
    tutorial = (ROOT / "docs/tutorial.md").read_text("utf-8")
    assert notebook(tutorial) == (EXAMPLES / "tutorial.ipynb").read_text("utf-8"), "run scripts/manual"


def test_the_reference_explains_every_name_command_and_key():
    headings = set(re.findall(r"^### (.*)", REFERENCE, re.MULTILINE))
    assert {f"esabench.{name}" for name in esabench.__all__} - headings == {"esabench.thresholds"}
    assert {f"esabench {command}" for command in COMMANDS} <= headings
    assert not re.findall(r"^- `[^`]*`$", REFERENCE, re.MULTILINE), "these need a docstring"

    explained, configs = set(re.findall(r"^\| `([\w.]+)` \| `.*` \| \S.* \|$", REFERENCE, re.MULTILINE)), Configs()
    every = [configs.resolve(command, []) for command in COMMANDS]
    every += [configs.resolve("run", [f"detector={name}"]) for name in options("detector", [CONF])]
    keys = {key for config in every for key, _ in flattened(config) if not key.endswith(("._target_", "detector.name"))}
    assert len(keys) > 100
    assert {key for key in keys - explained if not key.startswith(("mission.phases.", "mission.presets."))} == set()


def test_every_link_arrives():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\(([\w./]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.is_file(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                    page,
                    anchor,
                )


def test_the_citation_agrees_with_the_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert (citation["version"], citation["license"]) == (project["version"], project["license"])


def test_the_manuals_network_feeds_a_tracker(monkeypatch):
    tracker, names = MagicMock(), {}
    monkeypatch.setitem(sys.modules, "mlflow", tracker)
    monkeypatch.syspath_prepend(EXAMPLES)
    exec(
        re.findall(r"```python\n(import mlflow.*?)```", (ROOT / "docs/networks.md").read_text("utf-8"), re.DOTALL)[0],
        names,
    )
    names["Tracked"](max_epochs=2, max_steps=2).fit(telemetry(waves(500)))
    assert [call.kwargs["step"] for call in tracker.log_metrics.call_args_list] == [1, 2]


@pytest.mark.slow
def test_the_notebook_does_what_the_tutorial_says(monkeypatch):
    import nbformat
    from nbclient import NotebookClient

    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    book = nbformat.read(EXAMPLES / "tutorial.ipynb", 4)
    NotebookClient(book, timeout=300).execute()
    *_, ranking, events, figure, alarms = [cell.outputs for cell in book.cells if cell.cell_type == "code"]
    assert re.search(r"steps .* 2/3", "".join(output.text for output in ranking))
    assert re.findall("True|False", events[-1].data["text/plain"]) == ["True", "True", "False"]
    assert "image/png" in figure[-1].data and Path("miss.pdf").read_bytes().startswith(b"%PDF")
    assert re.findall(r"volt 2024-01-09 (\S+)", alarms[-1].data["text/plain"]) == ["12:00:00", "12:16:00"]
