"""Detecting damaged files. A "sealed" JSON file holds its format's version and a checksum of its own content."""

import zlib
from pathlib import Path
from typing import Any

from esabench.errors import require_format
from esabench.files import LARGE, checksum, digest, read_json, read_once


def sealed(content: dict[str, Any], version: int) -> dict[str, Any]:
    """Return the content with a format version and a checksum added."""
    record = {"format": version, **content}
    return record | {"checksum": digest(record)}


def read_sealed(path: Path, newest: int) -> dict[str, Any] | None:
    """Return a sealed file's content, or None if it is missing or damaged. A newer format raises, and so is kept."""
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
        return all(_has_sums(folder, name, sums) for name, sums in files.items())
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return False


def _has_sums(folder: Path, name: str, sums: list[int]) -> bool:
    if sums[0] >= LARGE:
        return bool(read_once(checksum, folder / name) == sums)
    with open(f"{folder}/{name}", "rb") as file:  # noqa: PTH123 (a Path takes longer to make than the file to read)
        content = file.read(sums[0] + 1)
    return [len(content), zlib.crc32(content)] == sums
