"""The cache of stages' outputs, shared safely between processes."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from filelock import Timeout

from esabench.console import recording, warn, warn_again
from esabench.files import PARTIAL, remove, write_json_in_place
from esabench.identity.data_files import note_store
from esabench.locks import lock_for, locked
from esabench.store.owned import PENDING, SealedFolder
from esabench.store.sealing import checksums, is_intact, read_sealed, sealed

Result = TypeVar("Result")

FORMAT = 1
STAGES = {
    "series": "collections' series, as missions",
    "extents": "missions' spans",
    "grids": "resampled columns",
    "checkpoints": "unfinished training",
    "models": "trained models",
    "scores": "each row's scores",
    "alarms": "alarms before post-processing",
}
_MANIFEST = "entry.json"
# Checkpoints and a killed writer's leftovers have no manifest. They are recognized by the key in their names.
_UNLISTED = re.compile(rf"\.?[\w-]+-[0-9a-f]{{24}}(\.pt|[\w.-]*({PARTIAL}|{PENDING}))")


class Store:
    """The cache. An entry is a folder, `stage/name`, and its name ends in a key of everything that it depends on.

    `forced_by` is the id of a command with force=true. Entries that any other command built are then ignored.
    """

    def __init__(self, data_folder: Path, forced_by: str | None = None) -> None:
        self.root, self.forced_by = data_folder / "cache", forced_by
        note_store(self.root)

    def path(self, stage: str, name: str) -> Path:
        return self.root / stage / name

    def has(self, stage: str, name: str) -> bool:
        """Return whether an entry exists, without checking its files. With force=true, none does."""
        return not self.forced_by and (self.path(stage, name) / _MANIFEST).exists()

    def get(self, stage: str, name: str, build: Callable[[Path], object], read: Callable[[Path], Result]) -> Result:
        """Return `read(folder)` for an entry. If it is missing or damaged, `build(folder)` makes it first."""
        folder = self.path(stage, name)
        with locked(folder):
            if not self.is_usable(folder):
                self.write(folder, build)
            return read(folder)

    def is_usable(self, folder: Path) -> bool:
        """Return whether an entry exists, is undamaged and is not ignored by force=true. The caller holds its lock."""
        SealedFolder(folder, _MANIFEST).finish_replacing()
        if not (folder / _MANIFEST).exists():
            return False
        manifest = read_sealed(folder / _MANIFEST, FORMAT)
        if not manifest or not is_intact(folder, manifest["files"]):
            warn(f"{folder} is damaged, and is built again.", of_run=False)
            return False
        if self.forced_by not in (None, manifest.get("forced_by")):
            return False
        warn_again(manifest.get("warnings", []))
        return True

    def write(self, folder: Path, build: Callable[[Path], object]) -> None:
        """Replace an entry with what `build` puts in an empty folder. The caller holds its lock."""
        with SealedFolder(folder, _MANIFEST).replacing() as temporary:
            with recording() as warnings:
                build(temporary)
            manifest = {"files": checksums(temporary), "forced_by": self.forced_by, "warnings": warnings}
            write_json_in_place(temporary / _MANIFEST, sealed(manifest, FORMAT))

    def clear(self, stage: str) -> int:
        """Remove a stage's entries, and return how many had to stay because they are in use.

        Files that the user has put into the cache stay.
        """
        in_use = 0
        for path in sorted((self.root / stage).glob("*"), key=lambda path: path.name.startswith(".")):
            # A temporary folder shares the lock of its entry, and a checkpoint that of its model.
            name = path.name.removeprefix(".").partition(".")[0]
            is_unlisted = _UNLISTED.fullmatch(path.name) and (stage == "checkpoints" or path.name.startswith("."))
            if not is_unlisted and not (path / _MANIFEST).exists():
                continue
            try:
                with lock_for(self.path("models" if stage == "checkpoints" else stage, name)).acquire(timeout=0):
                    if is_unlisted:
                        remove(path)
                    else:
                        SealedFolder(path, _MANIFEST).delete()
            except Timeout:
                in_use += 1
        return in_use
