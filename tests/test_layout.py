"""Rules about the tree itself."""

import ast
import re
import sys
import tomllib
from collections import Counter
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from esabench.identity import shipped
from esabench.report.tables import comparison
from tests.helpers import ROOT

SOURCE = ROOT / "src" / "esabench"
# A part imports from the layers above it here, and from none beside it.
LAYERS = [
    {"errors", "files", "console", "threads", "conf_files", "intervals", "processes", "meter"},
    {"locks"},
    {"data"},
    {"detectors", "thresholds", "metrics", "post"},
    {"protocols"},
    {"identity"},
    {"config"},
    {"plug_in_calls"},
    {"probe"},
    {"store"},
    {"dataset"},
    {"pipeline"},
    {"ranking"},
    {"experiments"},
    {"report"},
    {"checker", "workbench"},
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
    inside = [(file, part, name[1]) for file, part, name in imports() if name[0] == "esabench" and name[1:]]
    ours = [(file, part, other) for file, part, other in inside if other != part]
    assert ours and not [(file, other) for file, part, other in ours if depth[other] >= depth[part]]


def test_hydra_and_zenodo_get_stay_in_their_places():
    users = [(part, file.name) for file, part, name in imports() if name[0].startswith(("hydra", "omegaconf"))]
    assert {name for part, name in users if part != "config"} == {"launch.py", "cluster.py"}
    assert {file.name for file, _, name in imports() if name[0] == "zenodo_get"} == {"download.py"}


def test_what_points_to_the_docs_arrives():
    for file in [*SOURCE.rglob("*.py"), ROOT / "README.md"]:
        for page in re.findall(r"docs/\w+\.\w+", file.read_text("utf-8")):
            assert (ROOT / page).is_file(), (file, page)
    fidelity = (ROOT / "docs/fidelity.md").read_text("utf-8")
    assert all(reason in fidelity for reason in (comparison.CARRY_OVER, comparison.ROUNDING, comparison.MEMORY))


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lists = [project["dependencies"], *(own for name, own in project["optional-dependencies"].items() if name != "dev")]
    declared = {canonicalize_name(Requirement(line).name) for lines in lists for line in lines}
    libraries = {name[0] for _, _, name in imports()} - {"esabench", *sys.stdlib_module_names}
    owners = {"chronos": ["chronos-forecasting"]} | dict(packages_distributions())  # That extra may be absent.
    assert "yaml" in libraries
    assert [name for name in libraries if not declared & set(map(canonicalize_name, owners[name]))] == []


def test_no_class_name_exists_twice():
    nodes = [node for file in SOURCE.rglob("*.py") for node in ast.walk(ast.parse(file.read_bytes()))]
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert names["Job"] == 1 and [name for name, count in names.items() if count > 1] == []


def test_the_files_that_keys_follow_exist():
    """A file that has moved would otherwise drop out of the keys unnoticed."""
    listed = [*shipped.DATA, *shipped.ALARMS, *shipped.POST, *shipped.METRICS]
    assert [path for path in listed if not (SOURCE / path).exists()] == []
