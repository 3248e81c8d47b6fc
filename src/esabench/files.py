"""Writing files so that a reader sees all of one or none of it."""

import hashlib
import json
import os
import re
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

PARTIAL = ".partial"
LARGE = 1 << 22  # Bytes.


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def atomic(path: Path, locked: bool = False) -> Iterator[Path]:
    """Yield a temporary name for a file or folder, and rename it to `path` if the block succeeds.

    A caller that holds the path's lock says so, and then reuses the name that a killed writer left.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = "" if locked else os.getpid()
    temporary = path.with_name(f".{path.name}{writer}{PARTIAL}")
    remove(temporary)
    try:
        yield temporary
        temporary.replace(path)
    finally:
        remove(temporary)


def write_json(path: Path, content: object) -> None:
    with atomic(path) as temporary:
        write_json_in_place(temporary, content)


def write_json_in_place(path: Path, content: object) -> None:
    """For a file in a temporary folder, which no reader sees before it is complete."""
    path.write_bytes(f"{json.dumps(content, indent=1, allow_nan=False)}\n".encode())


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def checksum(path: Path) -> list[int]:
    """Return a file's size and CRC-32."""
    size = crc = 0
    with path.open("rb") as file:
        for block in iter(lambda: file.read(1 << 20), b""):
            size += len(block)
            crc = zlib.crc32(block, crc)
    return [size, crc]


def file_hash(file: Path) -> str:
    """Return the first 16 digits of a file's SHA-256."""
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()[:16]


def read_once(read: Callable[[Path], Any], file: Path) -> Any:
    """Return `read(file)`. The answer for a large file is remembered until that file changes."""
    stat = file.stat()
    if stat.st_size < LARGE:
        return read(file)
    return _remembered(read, file.absolute(), (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))


@cache
def _remembered(read: Callable[[Path], Any], file: Path, state: tuple[int, ...]) -> Any:
    return read(file)


def digest(*parts: object) -> str:
    """Return a key of 24 hexadecimal digits for plain JSON values. Any other value raises a TypeError."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def slug(name: str) -> str:
    """Return a user's name as one harmless path component. It is not unique, so pair it with a digest."""
    return re.sub(r"[^\w-]+", "_", name)[:60].strip("_-") or "_"


def size_of(path: Path) -> int:
    """Return the bytes in all files below a folder."""
    total = 0
    for folder, _, names in os.walk(path):
        for name in names:
            with suppress(FileNotFoundError):  # Another process has just renamed it.
                total += Path(folder, name).stat().st_size
    return total
