"""Stored JSON records, which carry their format's version and vouch for their own content."""

from pathlib import Path
from typing import Any

from esabench.errors import require_format
from esabench.files import digest, read_json


def sealed(content: dict[str, Any], version: int) -> dict[str, Any]:
    record = {"format": version, **content}
    return record | {"checksum": digest(record)}


def read_sealed(path: Path, newest: int) -> dict[str, Any] | None:
    """None if it is missing or damaged. A newer format is refused, so that it is never replaced."""
    try:
        record = read_json(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        return None
    require_format(record["format"], newest, path)
    return record if record.pop("checksum", None) == digest(record) else None
