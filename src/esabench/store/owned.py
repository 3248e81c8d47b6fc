"""Replacing and deleting files safely: esabench touches only files that it has listed as its own.

A run and a cache entry list their files in their manifest (`SealedFolder`). Anywhere else, such as beside an `out=`,
a hidden file holds the list (`OutputFolder`).
"""

import fcntl
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from esabench.console import warn
from esabench.errors import require
from esabench.files import PARTIAL, file_hash, read_json, remove, write_json
from esabench.locks import lock_for
from esabench.store.sealing import is_intact

LIST = ".esabench.json"
PENDING = ".pending"


class OutputFolder:
    """A folder of the user's. A file in it counts as esabench's only if it is listed and has not been edited since."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def listed(self) -> dict[str, list[str]]:
        """Return the hashes of esabench's files by path. A file has two while it is being replaced."""
        return _read_list(self.path / LIST) or {}

    def owns(self, name: str, listed: Mapping[str, list[str]]) -> bool:
        file = self.path / name
        return name in listed and not file.is_symlink() and file.is_file() and file_hash(file) in listed[name]

    def is_free(self, name: str, listed: Mapping[str, list[str]]) -> bool:
        """Return whether writing a file would lose nothing."""
        file = self.path / name
        if file.is_symlink():
            return False
        return not file.exists() or (file.is_file() and not file.stat().st_size) or self.owns(name, listed)

    @contextmanager
    def changing(self, hashes: Mapping[str, list[str]]) -> Iterator[None]:
        """Add the files that the block writes to the list. Give an empty list of hashes for a file that it deletes."""
        self.path.mkdir(parents=True, exist_ok=True)
        handle = os.open(self.path, os.O_RDONLY)
        try:
            with suppress(OSError):  # NFS cannot lock a folder. At worst a file goes unlisted, and is kept.
                fcntl.flock(handle, fcntl.LOCK_EX)
            before = self.listed()
            # List both the old and the new hash, so that after a kill either version still counts as esabench's.
            write_json(self.path / LIST, before | {name: before.get(name, []) + new for name, new in hashes.items()})
            yield
            write_json(self.path / LIST, {name: own for name, own in (before | dict(hashes)).items() if own})
        finally:
            os.close(handle)


@dataclass(frozen=True)
class Output:
    """A file that a command writes for the user. The constructor raises if writing it would destroy another file."""

    path: Path
    overwrite: bool = False
    """Whether it may replace a file that esabench did not write."""
    inputs: Collection[Path | None] = ()
    """The files and folders that the command reads, which even `overwrite` leaves alone."""

    def __post_init__(self) -> None:
        self._require_free()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a temporary path with the file's name, which takes the file's place if the block succeeds."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(PARTIAL, ".", self.path.parent) as scratch:
            temporary = Path(scratch, self.path.name)
            yield temporary
            with OutputFolder(self.path.parent).changing({self.path.name: [file_hash(temporary)]}):
                self._require_free()  # The command may have run for hours.
                temporary.replace(self.path)

    def write_text(self, text: str) -> None:
        with self.writing() as temporary:
            temporary.write_text(text, encoding="utf-8")

    def _require_free(self) -> None:
        path, folder = self.path, OutputFolder(self.path.parent)
        is_stream = path.absolute().parent in (Path("/dev"), Path("/dev/fd"))  # If redirected, it looks like a file.
        is_plain = not is_stream and (path.is_file() or not path.exists())
        require(is_plain, f"{path} is a folder or a device; give another out=.")
        is_free = folder.is_free(path.name, folder.listed())
        for source in self.inputs:
            if source and source.exists() and path.exists():
                is_read = path.samefile(source) or (not is_free and path.resolve().is_relative_to(source.resolve()))
                require(not is_read, f"{path} is an input of this command, and is never replaced; give another out=.")
        require(
            is_free or self.overwrite,
            f"{path} exists, and is not as esabench wrote it; give another out=, or add overwrite=true to replace it.",
        )


@dataclass(frozen=True)
class SealedFolder:
    """A run or a cache entry, in which the user may keep files too. Whoever changes it holds its lock.

    A new version is written beside the folder and then moved in file by file, the manifest last, so the folder and the
    user's files never leave their place. If a kill interrupts that, the next reader or writer finishes it.
    """

    path: Path
    manifest: str
    unlisted: Collection[str] = ()
    """esabench's files that the manifest leaves out."""
    keeps_edited: bool = False
    """Whether a listed file that was edited counts as the user's. Otherwise it counts as damaged."""

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yield an empty folder. If the block fills it, with a manifest too, its files become this folder's."""
        temporary = self.path.with_name(f".{self.path.name}{PARTIAL}")
        remove(temporary)  # A killed writer may have left it.
        temporary.mkdir(parents=True)
        try:
            yield temporary
            if not self.path.exists():
                remove(self._pending)
                temporary.replace(self.path)
                return
            with lock_for(self._pending):
                self._move_in()
                temporary.replace(self._pending)
                self._move_in()
        finally:
            remove(temporary)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Keep the folder from being replaced during the block. This never waits for a job that is still computing."""
        with ExitStack() as held:
            if os.access(self.path.parent / ".locks", os.W_OK):
                held.enter_context(lock_for(self._pending))
                self._move_in()
            yield

    def finish_replacing(self) -> None:
        if self._pending.exists():
            with lock_for(self._pending):
                self._move_in()

    def delete(self) -> None:
        """Delete esabench's files, and the folder unless the user's remain in it."""
        self.finish_replacing()
        listed = _read_list(self.path / self.manifest, "files")
        if listed is not None:
            self._delete([*(name for name in listed if self._owns(name, listed)), *self.unlisted, self.manifest])

    @property
    def _pending(self) -> Path:
        return self.path.with_name(f".{self.path.name}{PENDING}")

    def _owns(self, name: str, listed: Mapping[str, list[int]]) -> bool:
        if name not in listed or not (self.path / name).is_file():
            return False
        return not self.keeps_edited or is_intact(self.path, {name: listed[name]})

    def _move_in(self) -> None:
        """Move the pending version into the folder. It is safe to repeat after a kill, as the manifest moves last."""
        new = _read_list(self._pending / self.manifest, "files")
        if new is not None and self.path.exists():
            old = _read_list(self.path / self.manifest, "files")
            is_damaged = old is None and (self.path / self.manifest).exists()
            old = old or {}
            self._delete([*(name for name in old if name not in new and self._owns(name, old)), *self.unlisted])
            for name in new:
                if (self._pending / name).exists():
                    self._make_way(name, is_damaged or self._owns(name, old) or is_intact(self.path, {name: new[name]}))
                    (self._pending / name).replace(self.path / name)
            (self._pending / self.manifest).replace(self.path / self.manifest)
        remove(self._pending)

    def _make_way(self, name: str, may_replace: bool) -> None:
        """Rename any file or folder of the user's that is in the way of the new file `name`."""
        file = self.path / name
        for folder in reversed(Path(name).parents[:-1]):
            if (self.path / folder).is_symlink() or (self.path / folder).is_file():
                _set_aside(self.path / folder)
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.is_dir() or (os.path.lexists(file) and not may_replace):
            _set_aside(file)

    def _delete(self, names: Iterable[str]) -> None:
        for name in names:
            delete_file(self.path, name)
        if not (self.path / self.manifest).exists() and not self._pending.exists():
            with suppress(OSError):
                self.path.rmdir()


def delete_file(folder: Path, name: str) -> None:
    """Delete a file, and the folders between it and `folder` that this leaves empty."""
    (folder / name).unlink(missing_ok=True)
    with suppress(OSError):
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()


def _set_aside(path: Path) -> None:
    names = (path.with_name(f"{path.stem}.kept-{number}{path.suffix}") for number in count(1))
    kept = path.rename(next(name for name in names if not os.path.lexists(name)))
    warn(f"{path} was not as esabench wrote it, so it is kept as {kept.name}.", of_run=False)


def _read_list(file: Path, field: str | None = None) -> dict[str, list[Any]] | None:
    """Return the files that a list names, or None if it is unreadable. Paths outside its folder are dropped."""
    try:
        listed = dict(read_json(file)[field] if field else read_json(file))
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError, TypeError, KeyError):
        return None
    folder = file.parent.resolve()
    places = {parent: (folder / parent).resolve() for parent in {Path(name).parent for name in listed}}
    inside = [name for name in listed if places[Path(name).parent].is_relative_to(folder)]
    return {name: listed[name] for name in inside if isinstance(listed[name], list)}
