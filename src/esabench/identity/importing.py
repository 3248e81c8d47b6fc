"""Importing plug-ins as their files are now, and seeing which further files they load as they run.

A notebook or a worker outlives an edit. If it kept the older module, that module's results would get the new key.
"""

import importlib
import importlib.util
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, ModuleType

from esabench.identity import data_files
from esabench.identity.libraries import is_installed
from esabench.identity.sources import PACKAGE, content_hash, reach_of

_EDITED_MEANWHILE = "edited while the job ran"

# The hashes that users' files had when this process imported them.
_imported: dict[Path, str] = {}


# What each plug-in that extends sys.path has added to it, the one imported last at the end.
_added_paths: dict[str, list[str]] = {}


def import_current(name: str) -> ModuleType:
    """Return a module, imported anew if its file or one that it imports has changed."""
    if name.startswith("esabench."):
        return importlib.import_module(name)
    reach = reach_of([name])
    hashes = {file: content_hash(file) for file in reach.own.values()}
    if any(_imported.get(file, state) != state for file, state in hashes.items()):
        _forget(list(_imported))  # Any other plug-in may hold on to the edited module too.
    if reach.extends_path and (name not in sys.modules or list(_added_paths)[-1:] != [name]):
        return _import_with_own_path(name, list(hashes))
    unseen = [file for file in hashes if file not in _imported]
    if unseen:
        for module in reach.own:
            sys.modules.pop(module, None)
        _forget(unseen)
        _imported.update(hashes)
    return _import_and_note(name)


def _import_and_note(name: str) -> ModuleType:
    with _noting_imports():
        module = importlib.import_module(name)
    # Importing it may have extended sys.path, and so have brought more of its imports into view.
    for file in reach_of([name]).own.values():
        _imported.setdefault(file, content_hash(file))
    return module


def _import_with_own_path(name: str, files: list[Path]) -> ModuleType:
    """Two wrapped repositories may each have a `utils`. So what other plug-ins have added and loaded is put aside."""
    _forget({*_imported, *_loaded_by_plug_ins, *files})
    sys.path[:] = plain_path()
    _added_paths.pop(name, None)
    before, others = list(sys.path), [path for paths in _added_paths.values() for path in paths]
    try:
        return _import_and_note(name)
    finally:
        _added_paths[name] = [path for path in sys.path if path not in before]
        sys.path += [path for path in others if path not in sys.path]


def plain_path() -> list[str]:
    """Return sys.path without what plug-ins have added to it."""
    added = {path for paths in _added_paths.values() for path in paths}
    return [path for path in sys.path if path not in added]


def _forget(files: Collection[Path]) -> None:
    """Make the next import of these files read them."""
    paths = {str(file) for file in files}
    for name, module in list(sys.modules.items()):
        if name != "__main__" and type(module) is ModuleType and vars(module).get("__file__") in paths:
            del sys.modules[name]
    for file in files:
        _imported.pop(file, None)
        # Python trusts bytecode after an edit that keeps the size and falls in the same second.
        with suppress(OSError):
            Path(importlib.util.cache_from_source(str(file))).unlink()


@contextmanager
def importing_first_from(folder: Path) -> Iterator[None]:
    """Inside the block, a folder's modules stand in for any others of their names. It is only read."""
    with tempfile.TemporaryDirectory(prefix="esabench-source-") as temporary:
        if folder.is_dir():
            shutil.copytree(folder, temporary, dirs_exist_ok=True)
        files = list(Path(temporary).rglob("*.py"))
        sys.path.insert(0, temporary)
        try:
            yield
        finally:
            sys.path.remove(temporary)
            _forget(files)


def is_unchanged(files: Mapping[str, str]) -> bool:
    """Return whether each file still has its hash."""
    return all(content_hash(Path(file)) == wanted for file, wanted in files.items())


@dataclass
class LateCode:
    """The user's files that a job loads although no import statement names them: code, and a plug-in's data.

    They cannot be in its keys, which are made before it runs. They are stored with its outputs instead, and an
    output counts only while they are unchanged.
    """

    known: Mapping[Path, str]
    """The files that the keys cover, with their hashes."""
    counts_reading: bool = False
    """Whether a Python file counts as soon as it is opened, since the plug-in may hand its text to `exec`."""
    sees_loading: bool = True
    """False if the job has no code of the user's, and so loads none of their files by itself."""
    _files: dict[str, str] = field(default_factory=dict)
    _executed: list[tuple[Path, float]] = field(default_factory=list)
    _read: dict[Path, float | None] = field(default_factory=dict)
    """When each data file had last been modified as it was first opened. None if it was missing."""
    _named: dict[Path, float | None] = field(default_factory=dict)
    """The same for the files that a setting or the source names. One that changes is the plug-in's own output."""
    _written: set[Path] = field(default_factory=set)
    _folder: Path = field(default_factory=Path.cwd)
    _began: float = field(default_factory=time.time)

    def note_execution(self, file: str) -> None:
        with suppress(OSError):  # Code from a string has no file.
            self._executed.append((Path(file).absolute(), Path(file).stat().st_mtime))

    def note_reading(self, file: Path) -> None:
        if file.absolute() not in self._read:
            self._read[file.absolute()] = _modified(file)

    def note_naming(self, file: Path) -> None:
        self._named.setdefault(file.absolute(), _modified(file))

    def note_writing(self, file: Path) -> None:
        self._written.add(file.absolute())

    def inherit(self, files: Mapping[str, str]) -> None:
        """Add the files behind a cached output that the job uses."""
        self._files.update(files)

    def files(self) -> dict[str, str]:
        """Return the hash of each such file so far, by its path."""
        for file, modified in list(self._executed):
            if file.is_relative_to(PACKAGE) or is_installed(file):
                continue
            if modified > self._began and file not in self.known and file.is_relative_to(tempfile.gettempdir()):
                continue  # torch writes modules there, and imports them.
            if file in self.known:
                if modified > self._began and content_hash(file) != self.known[file]:
                    self._files[str(file)] = _EDITED_MEANWHILE
            elif file.exists() and file.stat().st_mtime == modified:
                self._files[str(file)] = content_hash(file)
            else:
                self._files[str(file)] = _EDITED_MEANWHILE
        self._executed.clear()  # Hashing a file opens it, which adds it again.
        return self._files | self._data()

    def _data(self) -> dict[str, str]:
        """A file in the working directory goes by its relative path, so that a copy of a project follows its own."""
        found = {}
        named = {file: modified for file, modified in self._named.items() if _modified(file) == modified}
        for file, modified in (named | self._read).items():
            if file in self._written or file in self.known or file.is_relative_to(PACKAGE):
                continue
            is_new = modified is not None and modified > self._began
            if is_new and (not file.exists() or file.is_relative_to(tempfile.gettempdir())):
                continue  # A scratch file that a program or compiled code has written.
            if data_files.may_be_data(file) and not is_installed(file):
                name = str(file.relative_to(self._folder) if file.is_relative_to(self._folder) else file)
                found[name] = content_hash(file) if _modified(file) == modified else _EDITED_MEANWHILE
        return found


def _modified(file: Path) -> float | None:
    try:
        return file.stat().st_mtime
    except (OSError, ValueError):
        return None


_watching: LateCode | None = None
_previous: LateCode | None = None
_loaded_by_plug_ins: set[Path] = set()


@contextmanager
def watching(known: Mapping[Path, str], counts_reading: bool = False) -> Iterator[LateCode]:
    """Yield the record of what a job loads, given the user's files that it is known to use.

    A module that is loaded already would not be seen to load. So if plug-ins have loaded any beyond those files,
    all are forgotten first; unless the job before had the same code, and so has seen them. A module may also hold on
    to data that it has read, so it is always imported anew after that.
    """
    global _previous
    late = LateCode(known, counts_reading, sees_loading=bool(known))
    if not known:  # Only a setting can name a file then, as where a library's class takes its weights.
        with _reporting_to(late):
            yield late
        return
    for source in known:
        for file in data_files.quoted_in(source):
            late.note_naming(file)
    earlier = _previous.files() if _previous and _previous.known == known else None
    if earlier is not None and all(file.endswith(".py") for file in earlier) and is_unchanged(earlier):
        late.inherit(earlier)
    elif counts_reading or _loaded_by_plug_ins - set(known):
        _forget(_loaded_by_plug_ins | set(known))
        _loaded_by_plug_ins.clear()
    _previous = late
    with _reporting_to(late):
        yield late


def note_files_in(settings: object) -> None:
    """Count the files that a plug-in's settings name, since a library may read them without Python's knowledge."""
    if _watching:
        for file in data_files.named_by(settings):
            _watching.note_naming(file)


def files_written() -> dict[Path, float | None]:
    """Return each file that the running job has written so far, with the time of its last change."""
    return {file: _modified(file) for file in list(_watching._written)} if _watching else {}


@contextmanager
def _noting_imports() -> Iterator[None]:
    """Take note of what a plug-in loads when it is imported before its job, as it is to check its settings."""
    if _watching:
        yield
        return
    with _reporting_to(LateCode({})) as late:
        yield
    if late.files():
        _loaded_by_plug_ins.update(_imported)


@contextmanager
def _reporting_to(late: LateCode) -> Iterator[LateCode]:
    global _watching
    _install_hook()
    outer, _watching = _watching, late
    try:
        yield late
    finally:
        _watching = outer
        _loaded_by_plug_ins.update(late.known, map(Path, late.files()))


_has_hook = False


def _install_hook() -> None:
    """Python reports to audit hooks each piece of code that it executes, and each file that it opens."""
    global _has_hook

    def hook(event: str, arguments: tuple[object, ...]) -> None:
        late = _watching
        if late is None or event not in ("exec", "open", "os.rename", "sqlite3.connect"):
            return
        subject = arguments[1 if event == "os.rename" else 0]
        if isinstance(subject, CodeType) and late.sees_loading:
            late.note_execution(subject.co_filename)
        if not isinstance(subject, str | bytes | os.PathLike):
            return
        file, flags = os.fsdecode(subject), arguments[2] if event == "open" else 0
        if event == "os.rename" or (isinstance(flags, int) and flags & (os.O_WRONLY | os.O_CREAT | os.O_TRUNC)):
            late.note_writing(Path(file))
        elif file.endswith(".py"):
            if late.counts_reading:
                late.note_execution(file)
        elif late.sees_loading and data_files.is_called_by_plug_in(late.known):
            late.note_reading(Path(file))

    if not _has_hook:
        sys.addaudithook(hook)
        _has_hook = True
