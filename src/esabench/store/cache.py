"""The cache of stages' outputs, shared safely between processes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from filelock import Timeout

from esabench.console import warn
from esabench.files import atomic, checksum, remove, size_of, write_json
from esabench.locks import lock_for, locked
from esabench.store.records import read_sealed, sealed

Result = TypeVar("Result")

FORMAT = 1
STAGES = {
    "extents": "missions' spans",
    "grids": "resampled columns",
    "checkpoints": "unfinished training",
    "models": "trained models",
    "scores": "each row's scores",
    "alarms": "alarms before post-processing",
}
_MANIFEST = "entry.json"

# Files that this process has checked, with what stat() said at the time.
_checked: dict[Path, tuple[Any, ...]] = {}


def checksums(folder: Path) -> dict[str, list[int]]:
    return {f.relative_to(folder).as_posix(): _checksum(f) for f in sorted(folder.rglob("*")) if f.is_file()}


def _checksum(file: Path) -> list[int]:
    stat = file.stat()
    identity = (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    if stat.st_size < 1 << 22:
        return checksum(file)
    if _checked.get(file, (None,))[0] != identity:
        _checked[file] = (identity, checksum(file))
    return list(_checked[file][1])


def is_intact(folder: Path, files: dict[str, list[int]]) -> bool:
    return all((folder / name).is_file() and _checksum(folder / name) == sums for name, sums in files.items())


class Store:
    """Entries are folders, `stage/name`, whose names end in the key of all that they depend on."""

    def __init__(self, data_folder: Path) -> None:
        self.root = data_folder / "cache"

    def path(self, stage: str, name: str) -> Path:
        return self.root / stage / name

    def has(self, stage: str, name: str) -> bool:
        return (self.path(stage, name) / _MANIFEST).exists()

    def get(self, stage: str, name: str, build: Callable[[Path], Any], read: Callable[[Path], Result]) -> Result:
        """`read` an entry, having `build` fill its folder first if it is missing or damaged."""
        folder = self.path(stage, name)
        with locked(folder):
            if not self._is_whole(folder):
                with atomic(folder, locked=True) as temporary:
                    temporary.mkdir()
                    build(temporary)
                    write_json(temporary / _MANIFEST, sealed({"files": checksums(temporary)}, FORMAT))
            return read(folder)

    def size(self, stage: str) -> int:
        return size_of(self.root / stage)

    def clear(self, stage: str) -> int:
        """Remove a stage's entries, but for those being built or read, and return how many those are."""
        in_use = 0
        for path in list((self.root / stage).glob("*")):
            # A temporary name is under its entry's lock, and a checkpoint under its model's.
            name = path.name.removeprefix(".").partition(".")[0]
            if name == "locks":
                continue
            try:
                with lock_for(self.path("models" if stage == "checkpoints" else stage, name)).acquire(timeout=0):
                    remove(path)
            except Timeout:
                in_use += 1
        return in_use

    @staticmethod
    def _is_whole(folder: Path) -> bool:
        if not folder.exists():
            return False
        manifest = read_sealed(folder / _MANIFEST, FORMAT)
        if manifest and is_intact(folder, manifest["files"]):
            return True
        warn(f"{folder} is damaged, and is built again.")
        return False
