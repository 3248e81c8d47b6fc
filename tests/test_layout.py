"""Rules about the tree itself."""

import ast
import re

from esabench.report import comparison
from tests.helpers import ROOT

SOURCE = ROOT / "src" / "esabench"
# A part imports from the layers above it here, and from none beside it.
LAYERS = [
    {"errors", "files", "console", "threads", "conf_files", "intervals", "processes"},
    {"locks"},
    {"data"},
    {"detectors", "thresholds", "metrics", "post"},
    {"pipeline"},
    {"report", "checker"},
    {"commands", "api"},
    {"cli"},
    {"__init__", "__main__"},
]


def imports():
    for file in SOURCE.rglob("*.py"):
        part = file.relative_to(SOURCE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((file, part, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, file
                yield from ((file, part, [*node.module.split("."), alias.name]) for alias in node.names)


def test_imports_go_one_way():
    depth = {part: number for number, layer in enumerate(LAYERS) for part in layer}
    ours = [(file, part, name[1]) for file, part, name in imports() if name[0] == "esabench" and name[1] != part]
    assert ours and not [(file, other) for file, part, other in ours if depth[other] >= depth[part]]


def test_hydra_and_zenodo_get_stay_in_their_places():
    assert {part for _, part, name in imports() if name[0] in ("hydra", "omegaconf")} == {"pipeline"}
    assert {file.name for file, _, name in imports() if name[0] == "zenodo_get"} == {"download.py"}


def test_what_points_to_the_docs_arrives():
    for file in [*SOURCE.rglob("*.py"), ROOT / "README.md"]:
        for page in re.findall(r"docs/\w+\.\w+", file.read_text("utf-8")):
            assert (ROOT / page).is_file(), (file, page)
    fidelity = (ROOT / "docs/fidelity.md").read_text("utf-8")
    assert all(reason in fidelity for reason in (comparison.CARRY_OVER, comparison.ROUNDING, comparison.MEMORY))
