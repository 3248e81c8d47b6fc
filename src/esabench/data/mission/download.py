"""Fetching ESA-AD from Zenodo. This is the only module that imports zenodo-get (AGPL-3.0).

zenodo-get looks the file up in its record, and lends its HTTP client, which knows proxies. It cannot resume a
transfer, so that part is done here.
"""

import shutil
import signal
import time
from importlib.metadata import version as installed_version
from pathlib import Path
from typing import Any

import httpx2

from esabench.console import duration, note, progress, warn
from esabench.data.mission.releases import Release, find, md5_of, release
from esabench.errors import EsabenchError, first_line, require
from esabench.files import PARTIAL
from esabench.locks import locked

ATTEMPTS = 4
"""How many requests in a row may bring nothing new."""
PAUSE_SECONDS = 5.0

_LONGEST_PAUSE_SECONDS = 600
_TIMEOUT_SECONDS = 60.0


class _TransferError(Exception):
    """A fault that another request may not have."""


def fetch(archive: str, version: int, folder: Path) -> Path:
    """Return the archive in `folder`, after downloading what is missing of it.

    The bytes gather in a hidden file, which outlives a failure or Ctrl-C and takes the archive's name once its md5
    is right.
    """
    wanted = release(archive, version)
    with locked(folder / archive):
        found = find(archive, folder)
        if found:
            return found
        partial = folder / f".{archive}.{wanted.record}{PARTIAL}"
        missing, free = wanted.size - _size(partial), shutil.disk_usage(folder).free
        require(
            free > missing,
            f"{archive} needs {missing / 1e9:.1f} GB, but {folder} has {free / 1e9:.1f} GB free; "
            "make room or set paths.data.",
        )
        note(f"Downloading {archive} ({wanted.size / 1e9:.1f} GB) from Zenodo record {wanted.record} to {folder}")
        for is_last_try in (False, True):
            _complete(archive, wanted, partial)
            md5 = md5_of(partial)
            if md5 == wanted.md5:
                return partial.replace(folder / archive)
            partial.unlink()
            if not is_last_try:
                warn(f"{archive} arrived with a wrong md5; starting over.", of_run=False)
        raise EsabenchError(f"{archive} arrived twice with a wrong md5 ({md5}, not {wanted.md5}); {_advice(wanted)}")


def _advice(wanted: Release) -> str:
    return f"try again later, or get it from Zenodo record {wanted.record} yourself and set mission.path."


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def _complete(archive: str, wanted: Release, partial: Path) -> None:
    """Request the rest of the file until it has its full size."""
    failures, furthest = 0, _size(partial)
    while _size(partial) < wanted.size:
        try:
            _transfer(archive, wanted, partial)
        except (_TransferError, httpx2.HTTPError) as error:
            failures = 1 if _size(partial) > furthest else failures + 1
            furthest = max(furthest, _size(partial))
            cause = _cause(error)
            if failures == ATTEMPTS:
                kept = f" The {_size(partial) / wanted.size:.0%} that arrived is kept." if _size(partial) else ""
                raise EsabenchError(f"Could not download {archive} ({cause}); {_advice(wanted)}{kept}") from error
            pause = _pause(error, failures)
            note(f"  The download failed ({cause}); trying again in {duration(pause)}.")
            time.sleep(pause)


def _transfer(archive: str, wanted: Release, partial: Path) -> None:
    """Make one request for the bytes that `partial` lacks."""
    client = _zenodo_get().zget.get_client()
    client.headers["User-Agent"] = f"esabench/{installed_version('esabench')}"
    address = _address(client, archive, wanted)
    start = _size(partial)
    headers = {"Accept-Encoding": "identity"}  # A range counts the bytes as they are stored.
    if start:
        headers["Range"] = f"bytes={start}-"

    with client.stream("GET", address, headers=headers, timeout=_TIMEOUT_SECONDS, follow_redirects=True) as response:
        response.raise_for_status()
        if response.status_code == httpx2.codes.PARTIAL_CONTENT:
            if not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
                raise _TransferError("the server sent another part of the file than was asked for")
            note(f"  Going on from {start / wanted.size:.0%}")
        elif start:
            note("  The server sends the whole file again.")
            start = 0
        with partial.open("ab" if start else "wb") as file, progress(archive, wanted.size - start) as task:
            for piece in response.iter_bytes():
                file.write(piece)
                task.advance(len(piece), f"{file.tell() / 1e9:.2f} GB")
                if file.tell() > wanted.size:  # It is not the archive, as its md5 will show.
                    return
    if _size(partial) < wanted.size:
        raise _TransferError(f"the reply ended at {_size(partial):,} of {wanted.size:,} bytes")


def _address(client: httpx2.Client, archive: str, wanted: Release) -> str:
    """Return the archive's address, as its record gives it."""
    try:
        record = _zenodo_get().zget.fetch_record_metadata(
            wanted.record, False, None, _TIMEOUT_SECONDS, True, get_client=lambda: client
        )
    except (ConnectionError, ValueError, TypeError) as error:
        if isinstance(error.__context__, httpx2.HTTPError):  # zenodo-get rewords its client's errors.
            raise error.__context__ from None
        raise _TransferError(f"the record is not readable: {first_line(error)}") from error
    for file in record.get("files", []):
        if file["key"] == archive:
            return str(file["links"]["self"])
    raise EsabenchError(f"Zenodo record {wanted.record} has no {archive}; check mission.version.")


def _cause(error: Exception) -> str:
    if isinstance(error, httpx2.HTTPStatusError):
        return f"the server answered {error.response.status_code} {error.response.reason_phrase}"
    if isinstance(error, httpx2.HTTPError):
        return f"{type(error).__name__}: {first_line(error)}"
    return str(error)


def _pause(error: Exception, failures: int) -> float:
    """Return the seconds to wait: those that the server asks for, or else more after each failure."""
    seconds = error.response.headers.get("Retry-After", "") if isinstance(error, httpx2.HTTPStatusError) else ""
    return min(int(seconds), _LONGEST_PAUSE_SECONDS) if seconds.isdigit() else PAUSE_SECONDS * failures


def _zenodo_get() -> Any:
    """Import zenodo-get, which takes over Ctrl-C as it loads, and give Ctrl-C back."""
    handler = signal.getsignal(signal.SIGINT)
    import zenodo_get
    from loguru import logger

    if signal.getsignal(signal.SIGINT) is not handler:
        signal.signal(signal.SIGINT, handler)
    logger.disable("zenodo_get")
    return zenodo_get
