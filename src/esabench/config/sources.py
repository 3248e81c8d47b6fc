"""A plug-in's source files, which are part of its results' keys."""

import ast
import importlib
import importlib.util
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from esabench.files import checksum

_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
# The checksums that users' files had when this process imported them.
_imported: dict[Path, list[int]] = {}


def own_modules(name: str, folders: list[str] | None = None) -> dict[str, Path]:
    """A module of the user's, and those of theirs that it imports, even inside functions. None is run."""
    found: dict[str, Path] = {}
    pending = [name]
    while pending:
        for module, file in _with_packages(pending.pop(), folders):
            if module not in found:
                found[module] = file
                package = module if file.stem == "__init__" else module.rpartition(".")[0]
                pending += _imports(file.read_bytes(), package) if file.suffix == ".py" else []
    return found


def import_current(name: str) -> ModuleType:
    """The module as its files are now. A notebook may hold an older one, whose results would get the new key."""
    modules = own_modules(name)
    sums = {file: checksum(file) for file in modules.values()}
    if stale := [file for file in sums if _imported.get(file) != sums[file]]:
        for module in modules:
            sys.modules.pop(module, None)
        for file in stale:  # Python trusts bytecode after an edit that keeps the size and falls in the same second.
            with suppress(OSError):
                Path(importlib.util.cache_from_source(str(file))).unlink()
        _imported.update(sums)
    return importlib.import_module(name)


def _with_packages(name: str, folders: list[str] | None) -> Iterator[tuple[str, Path]]:
    """The files of a module and of the packages above it, unless they are installed libraries' or ours."""
    parts = name.split(".")
    if parts[0] in ("esabench", "__main__", *sys.builtin_module_names):
        return
    for depth, part in enumerate(parts, 1):
        spec = PathFinder.find_spec(part, folders)
        if spec is None and depth == 1 and folders is None:
            with suppress(ValueError):  # An editable install has a finder of its own.
                spec = importlib.util.find_spec(part)
        if spec is None:
            return
        if spec.has_location and spec.origin:
            file = Path(spec.origin)
            if file.is_relative_to(_STANDARD_LIBRARY) or {"site-packages", "dist-packages"} & set(file.parts):
                return
            yield ".".join(parts[:depth]), file
        folders = list(spec.submodule_search_locations or [])


@cache
def _imports(source: bytes, package: str) -> list[str]:
    names = []
    with suppress(SyntaxError, ImportError):  # Importing it will say what is wrong.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                parent = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                names += [f"{parent}.{alias.name}" for alias in node.names]
    return names
