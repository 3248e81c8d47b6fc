"""Locks on paths, shared between processes. The system releases one if its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from esabench.console import note


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock for a path, and say so if that means waiting."""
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
