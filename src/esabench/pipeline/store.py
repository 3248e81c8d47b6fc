"""The cache of stages' outputs, shared safely between processes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from esabench.console import note, warn
from esabench.errors import EsabenchError
from esabench.files import atomic, checksum, read_json, write_json

Result = TypeVar("Result")

FORMAT = 1
_MANIFEST = "entry.json"

# Files that this process has checked, with what stat() said at the time.
_checked: dict[Path, tuple[Any, ...]] = {}


def require_format(record: dict[str, Any], supported: int, path: Path) -> None:
    if record["format"] > supported:
        raise EsabenchError(
            f"{path} has format {record['format']}, but this esabench reads up to {supported}; upgrade esabench."
        )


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


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock for a path, which the system releases if the process dies."""
    lock = lock_for(path)
    try:
        lock.acquire(timeout=5)
    except Timeout:
        note(f"  Waiting for another process that is working on {path.name}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def lock_for(path: Path) -> FileLock:
    (path.parent / ".locks").mkdir(parents=True, exist_ok=True)
    return FileLock(path.parent / ".locks" / path.name)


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
                    write_json(temporary / _MANIFEST, {"format": FORMAT, "files": checksums(temporary)})
            return read(folder)

    @staticmethod
    def _is_whole(folder: Path) -> bool:
        if not folder.exists():
            return False
        try:
            manifest = read_json(folder / _MANIFEST)
            require_format(manifest, FORMAT, folder)
            if is_intact(folder, manifest["files"]):
                return True
        except EsabenchError:
            raise
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            pass
        warn(f"{folder} is damaged, and is built again.")
        return False
