"""Locks on paths, shared between processes. The system releases one if its holder dies."""

from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from esabench.console import note


def locked(path: Path) -> AbstractContextManager[object]:
    """Take the lock for a path, to be held by a `with` block, and say so if that means waiting."""
    lock = lock_for(path)
    try:
        return lock.acquire(timeout=5)
    except Timeout:
        note(f"  Waiting for another process that is working on {path.name}")
    return lock.acquire()


def lock_for(path: Path) -> FileLock:
    return FileLock(path.parent / ".locks" / path.name)  # Taking it makes the folder.
