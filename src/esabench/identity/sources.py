"""Finding the code that a module reaches through its imports, without running any of it."""

import ast
import hashlib
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

import esabench
from esabench.files import LARGE, digest, file_hash, read_once
from esabench.identity.libraries import is_standard, versions_of

PACKAGE = Path(esabench.__file__).parent

# The parts of esabench whose imports are followed. A library is in a key only if _COMPUTING imports it.
_COMPUTING = ("detectors", "thresholds", "post", "metrics")
_FOLLOWED = (*_COMPUTING, "intervals", "data.standardize", "data.formats.official")
_IMPORT_FUNCTIONS = ("import_module", "__import__")
_LOADING_FUNCTIONS = (*_IMPORT_FUNCTIONS, "exec", "spec_from_file_location", "run_path", "run_module")

IMPORTED_BY_SHIPPED: set[Path] = set()
"""The user's files that an edited file of esabench imports."""


@dataclass
class Reach:
    """The code that some modules reach through their imports, directly or indirectly."""

    own: dict[str, Path] = field(default_factory=dict)
    """The user's files, by module name."""
    shipped: set[str] = field(default_factory=set)
    """esabench's files, as paths inside the package."""
    libraries: dict[str, str] = field(default_factory=dict)
    """Versions by name."""
    loading_calls: set[str] = field(default_factory=set)
    """The functions that load other code, such as `exec`, which the user's code calls."""
    extends_path: bool = False
    """Whether the user's code mentions sys.path."""

    def add(self, other: "Reach") -> None:
        self.own |= other.own
        self.shipped |= other.shipped
        self.libraries |= other.libraries
        self.loading_calls |= other.loading_calls
        self.extends_path |= other.extends_path


@dataclass(frozen=True)
class _Imports:
    names: list[str]
    """Dotted names of modules, or of things inside them."""
    calls: frozenset[str] = frozenset()
    """The last part of each name that it calls."""
    mentions_path: bool = False


def content_hash(file: Path) -> str:
    """Return a short hash of a file or of the names in a folder, or `missing`.

    Line ends do not count, since git may change them.
    """
    try:
        if file.is_dir():
            return digest(sorted(each.name for each in file.iterdir() if not is_hidden(each.name)))[:16]
        if file.stat().st_size >= LARGE:
            return str(read_once(file_hash, file))
        return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]
    except OSError:
        return "missing"


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__pycache__"


def reach_of(names: Iterable[str], folders: list[str] | None = None) -> Reach:
    """Return the code that these modules import, inside functions too. `folders` replaces sys.path for the search."""
    reach, pending, seen = Reach(), list(names), set()
    while pending:
        name = pending.pop()
        if name in seen:
            continue
        seen.add(name)
        if name.partition(".")[0] == "esabench":
            reach.add(_shipped_reach(name))
            continue
        for module, file in _own_files(name, folders, reach.libraries):
            if module not in reach.own:
                reach.own[module] = file
                imports = _imports_of(module, file)
                pending += imports.names
                reach.loading_calls |= imports.calls.intersection(_LOADING_FUNCTIONS)
                reach.extends_path |= imports.mentions_path
    return reach


def _own_files(name: str, folders: list[str] | None, libraries: dict[str, str]) -> Iterator[tuple[str, Path]]:
    """Yield the files of a user's module and its parent packages. For a library, add its version to `libraries`."""
    parts = name.split(".")
    if parts[0] in ("__main__", *sys.builtin_module_names):
        return
    for depth in range(1, len(parts) + 1):
        spec = _find(parts[depth - 1], folders)
        if spec is None:
            return
        if spec.has_location and spec.origin:
            file = Path(spec.origin).absolute()
            if is_standard(file):
                return
            above = depth if spec.submodule_search_locations else depth - 1
            versions = versions_of(parts[0], file.parents[above])
            if versions:
                libraries.update(versions)
                return
            yield ".".join(parts[:depth]), file
        folders = list(spec.submodule_search_locations or [])


def _find(name: str, folders: list[str] | None) -> ModuleSpec | None:
    spec = PathFinder.find_spec(name, folders)
    if spec is None and folders is None:
        with suppress(ValueError):  # An editable install has a finder of its own.
            spec = importlib.util.find_spec(name)
    if spec and spec.has_location and not Path(str(spec.origin)).exists():  # It was imported, and then deleted.
        return None
    return spec


@cache
def _shipped_reach(name: str) -> Reach:
    reach, pending = Reach(), [name]
    while pending:
        module, file = _shipped_module(pending.pop())
        if file is None or file.relative_to(PACKAGE).as_posix() in reach.shipped:
            continue
        reach.shipped.add(file.relative_to(PACKAGE).as_posix())
        for imported in _imports_of(f"esabench.{module}", file).names:
            if imported.startswith("esabench."):
                pending.append(imported)
            elif module.startswith(_COMPUTING):
                reach.add(reach_of([imported]))
    IMPORTED_BY_SHIPPED.update(reach.own.values())
    return reach


def _shipped_module(name: str) -> tuple[str, Path | None]:
    """Return the module of esabench that holds a dotted name, and its file. The file is None outside _FOLLOWED."""
    parts = name.split(".")[1:]
    if parts and parts[0] in esabench.HOMES:
        parts = esabench.HOMES[parts[0]].split(".")
    while parts:
        module = ".".join(parts)
        path = PACKAGE.joinpath(*module.split("."))
        for file in (path.with_suffix(".py"), path / "__init__.py"):
            if file.is_file():
                return module, file if module.startswith(_FOLLOWED) else None
        parts.pop()
    return "", None


def _imports_of(module: str, file: Path) -> _Imports:
    if file.suffix != ".py":
        return _Imports([])
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    return _parse_imports(file.read_bytes(), package)


@cache
def _parse_imports(source: bytes, package: str) -> _Imports:
    names, calls = [], set()
    with suppress(SyntaxError, ImportError):  # Importing it will say what is wrong.
        nodes = list(ast.walk(ast.parse(source)))
        aliases = [node for node in nodes if isinstance(node, ast.alias) and node.name == "esabench"]
        our_names = {"esabench", *(alias.asname for alias in aliases)}
        for node in nodes:
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                parent = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                names += [f"{parent}.{alias.name}" for alias in node.names]
            elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in our_names:
                names.append(f"esabench.{node.attr}")
            elif isinstance(node, ast.Call):
                called = getattr(node.func, "attr", getattr(node.func, "id", ""))  # `f` in both `m.f()` and `f()`.
                calls.add(called)
                if called in _IMPORT_FUNCTIONS and node.args and isinstance(node.args[0], ast.Constant):
                    names.append(str(node.args[0].value))
    absolute = [name for name in names if name and not name.startswith(".")]
    return _Imports(absolute, frozenset(calls), b"sys.path" in source)
