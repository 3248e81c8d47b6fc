"""Importing the current version of a plug-in, and recording which other files it loads while it runs.

A notebook or a worker keeps running while the user edits a file. If it kept the module from before the edit,
that module's results would be stored under the key of the edited file.
"""

import importlib
import importlib.util
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType

from esabench.identity import data_files
from esabench.identity.libraries import is_installed
from esabench.identity.sources import PACKAGE, content_hash, is_hidden, reach_of

_EDITED_MEANWHILE = "edited while the job ran"
_WATCHED_EVENTS = {"exec", "open", "os.rename", "os.mkdir", "os.listdir", "os.scandir", "sqlite3.connect"}
_PATH_TYPES = str, bytes, os.PathLike
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC

# The hashes that users' files had when this process imported them.
_imported: dict[Path, str] = {}
# The folders that each plug-in has added to sys.path, in the order in which the plug-ins were imported.
_added_paths: dict[str, list[str]] = {}


def import_current(name: str) -> ModuleType:
    """Return a module, imported anew if its file or one that it imports has changed."""
    if name.startswith("esabench."):
        return importlib.import_module(name)
    reach = reach_of([name])
    hashes = {file: content_hash(file) for file in reach.own.values()}
    if any(_imported.get(file, state) != state for file, state in hashes.items()):
        _unload(list(_imported))  # Any other plug-in may hold on to the edited module too.
    if reach.extends_path and (name not in sys.modules or list(_added_paths)[-1:] != [name]):
        return _import_with_own_path(name, list(hashes))
    unseen = [file for file in hashes if file not in _imported]
    if unseen:
        for module in reach.own:
            sys.modules.pop(module, None)
        _unload(unseen)
        _imported.update(hashes)
    return _import_and_record(name)


def _import_and_record(name: str) -> ModuleType:
    with _recording_imports():
        module = importlib.import_module(name)
    # Importing it may have extended sys.path, and so have brought more of its imports into view.
    for file in reach_of([name]).own.values():
        _imported.setdefault(file, content_hash(file))
    return module


def _import_with_own_path(name: str, files: list[Path]) -> ModuleType:
    """Import a plug-in without other plug-ins' modules and sys.path entries, since each may have its own `utils`."""
    _unload({*_imported, *_loaded_by_plug_ins, *files})
    sys.path[:] = plain_path()
    _added_paths.pop(name, None)
    before, others = list(sys.path), [path for paths in _added_paths.values() for path in paths]
    try:
        return _import_and_record(name)
    finally:
        _added_paths[name] = [path for path in sys.path if path not in before]
        sys.path += [path for path in others if path not in sys.path]


def plain_path() -> list[str]:
    """Return sys.path without what plug-ins have added to it."""
    added = {path for paths in _added_paths.values() for path in paths}
    return [path for path in sys.path if path not in added]


def _unload(files: Collection[Path]) -> None:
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
    """Inside the block, import from a temporary copy of `folder` before any other place."""
    with tempfile.TemporaryDirectory(prefix="esabench-source-") as temporary:
        if folder.is_dir():
            shutil.copytree(folder, temporary, dirs_exist_ok=True)
        files = list(Path(temporary).rglob("*.py"))
        sys.path.insert(0, temporary)
        try:
            yield
        finally:
            sys.path.remove(temporary)
            _unload(files)


def is_unchanged(files: Mapping[str, str]) -> bool:
    """Return whether each file still has its hash."""
    return all(content_hash(Path(file)) == wanted for file, wanted in files.items())


@dataclass
class LateCode:
    """The user's code and data files that a job loads while it runs, and that no import statement names.

    The job's keys are made before it runs, so they cannot cover these files. Their hashes are stored with each
    output instead, and the output is reused only while they are unchanged.
    """

    known: Mapping[Path, str]
    """The files that the keys cover, with their hashes."""
    executes_text: bool = False
    """Whether the plug-in calls `exec`. Every Python file that it opens then counts as executed."""
    has_own_code: bool = True
    """False if the job runs none of the user's code. Only the files that its settings name count then."""
    _files: dict[str, str] = field(default_factory=dict)
    _executed: list[tuple[Path, float]] = field(default_factory=list)
    _read: dict[Path, float | None] = field(default_factory=dict)
    """Each data file's modification time when it was first opened. None if it was missing."""
    _named: dict[Path, float | None] = field(default_factory=dict)
    """Like `_read`, for files that a setting or the source names. One that changes is an output, and is ignored."""
    _listed: dict[Path, str] = field(default_factory=dict)
    """For each folder that the plug-in has listed, a hash of the names in it at that time."""
    written: set[Path] = field(default_factory=set)
    _folder: Path = field(default_factory=Path.cwd)
    _began: float = field(default_factory=time.time)

    def note_execution(self, file: str) -> None:
        with suppress(OSError):  # Code from a string has no file.
            self._executed.append((Path(file).absolute(), Path(file).stat().st_mtime))

    def note_reading(self, file: Path) -> None:
        if file.absolute() not in self._read:
            self._read[file.absolute()] = _modified(file)

    def note_listing(self, folder: Path) -> None:
        if folder.absolute() not in self._listed:
            self._listed[folder.absolute()] = content_hash(folder)

    def outputs(self) -> list[Path]:
        """Return the files written. One that compiled code wrote shows by its time, if it is read or named."""
        return [*self.written, *(file for file in [*self._read, *self._named] if (_modified(file) or 0) > self._began)]

    def note_naming(self, file: Path) -> None:
        self._named.setdefault(file.absolute(), _modified(file))

    def inherit(self, files: Mapping[str, str]) -> None:
        """Add the files behind a cached output that the job uses."""
        self._files.update(files)

    def files(self) -> dict[str, str]:
        """Return the hash of each file that the job has loaded so far, by its path."""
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
        """Return the hash of each data file that the plug-in has read, and of each folder that it has listed."""
        found = {}
        named = {file: modified for file, modified in self._named.items() if _modified(file) == modified}
        for file, modified in (named | self._read).items():
            if file in self.written or file in self.known or file.is_relative_to(PACKAGE):
                continue
            is_new = modified is not None and modified > self._began
            if is_new and (not file.exists() or file.is_relative_to(tempfile.gettempdir())):
                continue  # A scratch file that a program or compiled code has written.
            if data_files.may_be_data(file) and not is_installed(file):
                found[self._name(file)] = content_hash(file) if _modified(file) == modified else _EDITED_MEANWHILE
        # Skip folders that the job writes into, such as one for logs: their listing changes with every job.
        outputs = {file.parent for file in list(self.written) if not is_hidden(file.name)}
        for folder, state in list(self._listed.items()):
            if folder not in outputs and data_files.may_hold_data(folder) and not is_installed(folder):
                found[self._name(folder)] = state
        return found

    def _name(self, file: Path) -> str:
        """Return a path, relative if it is in the working directory, so that a copied project checks its copies."""
        return str(file.relative_to(self._folder) if file.is_relative_to(self._folder) else file)


def _modified(file: Path) -> float | None:
    try:
        return file.stat().st_mtime
    except (OSError, ValueError):
        return None


_watching: LateCode | None = None
_previous: LateCode | None = None
_loaded_by_plug_ins: set[Path] = set()
_add_hook_once = cache(sys.addaudithook)


def watching(known: Mapping[Path, str], executes_text: bool = False) -> AbstractContextManager[LateCode]:
    """Return a context that records which files a job loads beyond the `known` ones.

    Python does not execute an imported module again, so the record would miss it. Plug-ins' modules are therefore
    unloaded first. That is skipped if the previous job had the same code and read no data file: its record is reused.
    """
    global _previous
    late = LateCode(known, executes_text, has_own_code=bool(known))
    if not known:  # There is no plug-in, but a setting may still name a file, such as a library model's weights.
        return _recording_into(late)
    for source in known:
        for file in data_files.quoted_in(source):
            late.note_naming(file)
    previous = _previous.files() if _previous and _previous.known == known else None
    if previous is not None and all(file.endswith(".py") for file in previous) and is_unchanged(previous):
        late.inherit(previous)
    elif executes_text or _loaded_by_plug_ins - set(known):
        _unload(_loaded_by_plug_ins | set(known))
        _loaded_by_plug_ins.clear()
    _previous = late
    return _recording_into(late)


def note_files_in(settings: object) -> None:
    """Record the files that a plug-in's settings name, since compiled code may read them unseen by Python."""
    if _watching:
        for file in data_files.named_by(settings):
            _watching.note_naming(file)


def files_written() -> dict[Path, float | None]:
    """Return each file that the running job has written so far, with the time of its last change."""
    return {file: _modified(file) for file in _watching.outputs() if not file.is_dir()} if _watching else {}


@contextmanager
def _recording_imports() -> Iterator[None]:
    """Note what a plug-in loads when it is imported outside a job, as happens when its settings are checked."""
    if _watching:
        yield
        return
    with _recording_into(LateCode({})) as late:
        yield
    if late.files():
        _loaded_by_plug_ins.update(_imported)


@contextmanager
def _recording_into(late: LateCode) -> Iterator[LateCode]:
    global _watching
    _add_hook_once(_audit)
    outer, _watching = _watching, late
    try:
        yield late
    finally:
        _watching = outer
        _loaded_by_plug_ins.update(late.known, map(Path, late.files()))


def _audit(event: str, arguments: tuple[object, ...]) -> None:
    """Python calls this whenever it executes code, opens a file or lists a folder."""
    late = _watching
    if late is None or event not in _WATCHED_EVENTS:
        return
    if event in ("os.listdir", "os.scandir"):
        folder = arguments[0] or "."
        if late.has_own_code and isinstance(folder, _PATH_TYPES) and data_files.is_listed_by_plug_in(late.known):
            late.note_listing(Path(os.fsdecode(folder)))
        return
    subject = arguments[1 if event == "os.rename" else 0]
    if isinstance(subject, CodeType) and late.has_own_code:
        late.note_execution(subject.co_filename)
    if not isinstance(subject, _PATH_TYPES):
        return
    file, flags = os.fsdecode(subject), arguments[2] if event == "open" else 0
    if event in ("os.rename", "os.mkdir") or (isinstance(flags, int) and flags & _WRITING):
        late.written.add(Path(file).absolute())
    elif file.endswith(".py"):
        if late.executes_text:
            late.note_execution(file)
    elif late.has_own_code and data_files.is_called_by_plug_in(late.known):
        late.note_reading(Path(file))
