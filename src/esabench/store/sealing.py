"""Detecting damaged files. A "sealed" JSON file holds its format's version and a checksum of its own content."""

from pathlib import Path
from typing import Any

from esabench.errors import require_format
from esabench.files import checksum, digest, read_json, read_once

Record = dict[str, Any]


def sealed(content: Record, version: int) -> Record:
    """Return the content with a format version and a checksum added."""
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
    return {file.relative_to(folder).as_posix(): read_once(checksum, file) for file in files}


def is_intact(folder: Path, files: dict[str, list[int]]) -> bool:
    """Return whether each listed file still has its size and CRC."""
    try:
        return all(read_once(checksum, folder / name) == sums for name, sums in files.items())
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return False
