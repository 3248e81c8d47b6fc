"""JSON files with a format version and a checksum of their own, and the checksums of a folder's files."""

from functools import cache
from pathlib import Path
from typing import Any

from esabench.errors import require_format
from esabench.files import checksum, digest, read_json

Record = dict[str, Any]

_LARGE = 1 << 22  # Bytes.


def sealed(content: Record, version: int) -> Record:
    """Return the content with its format's version and its own checksum."""
    record = {"format": version, **content}
    return record | {"checksum": digest(record)}


def read_sealed(path: Path, newest: int) -> Record | None:
    """Return a record, or None if it is missing or damaged. A newer format is refused, so that it is never replaced."""
    try:
        record = read_json(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        return None
    require_format(record["format"], newest, path)
    stated = record.pop("checksum", None)
    return record if stated == digest(record) else None


def checksums(folder: Path) -> dict[str, list[int]]:
    """Return the size and CRC of each file in and below a folder, by its relative path."""
    files = [file for file in sorted(folder.rglob("*")) if file.is_file()]
    return {file.relative_to(folder).as_posix(): _checksum(file) for file in files}


def is_intact(folder: Path, files: dict[str, list[int]]) -> bool:
    """Return whether each listed file still has its size and CRC."""
    try:
        return all(_checksum(folder / name) == sums for name, sums in files.items())
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return False


def _checksum(file: Path) -> list[int]:
    stat = file.stat()
    if stat.st_size < _LARGE:
        return checksum(file)
    return list(_checksum_of_large(file, (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)))


@cache
def _checksum_of_large(file: Path, state: tuple[int, ...]) -> list[int]:
    """`state` is only part of the cache's key, so that a file is read again after it has changed."""
    return checksum(file)
