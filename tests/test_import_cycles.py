"""Which modules may import which."""

import ast
from graphlib import TopologicalSorter

from tests.helpers import ROOT

FILES = {
    ".".join(file.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__"): file
    for file in (ROOT / "src/esabench").rglob("*.py")
}


def imported_by(module):
    """Yield each module that a module imports, at its top or inside a function."""
    for node in ast.walk(ast.parse(FILES[module].read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            yield from (name if name in FILES else node.module for name in names)


def test_no_modules_import_each_other():
    # The package itself imports its public names only for type checkers.
    graph = {module: set(imported_by(module)) for module in FILES if module != "esabench"}
    assert "esabench.experiments.cluster" in graph["esabench.experiments.launch"]
    TopologicalSorter(graph).prepare()  # Its error names the modules of a cycle.


def test_one_module_uses_hydras_private_api():
    users = {module for module in FILES for name in imported_by(module) if name.startswith("hydra._internal")}
    assert users == {"esabench.config.loader"}
