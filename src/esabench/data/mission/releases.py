"""ESA-AD's published archives, and recognizing them on disk."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from esabench.errors import require, require_known


@dataclass(frozen=True)
class Release:
    """One archive in one Zenodo record."""

    record: str
    size: int
    md5: str


RELEASES = {
    ("ESA-Mission1.zip", 2): Release("15237121", 3776246073, "9770ad12ed730238f37c42d5c27ab436"),
    ("ESA-Mission2.zip", 2): Release("15237121", 4098539932, "bfc72012691427d9327eb41f726ce45e"),
    ("ESA-Mission3.zip", 2): Release("15237121", 3734403444, "d63943f09c81378acd9fc5e565ecc66e"),
    ("ESA-Mission1.zip", 1): Release("12528696", 3776246054, "80750189d171f5f398fb3d96c49df12b"),
    ("ESA-Mission2.zip", 1): Release("12528696", 4098539912, "0b7505b7f0731ca037ee889ca2a520ce"),
    ("ESA-Mission3.zip", 1): Release("12528696", 3734403447, "34b8a8857e2242fb1f00b368b7421595"),
}


def release(archive: str, version: int) -> Release:
    require_known("mission.version", version, [number for name, number in RELEASES if name == archive])
    return RELEASES[archive, version]


def find(archive: str, folder: Path) -> Path | None:
    """Return the archive or its unpacked folder, if `folder` holds one under its Zenodo name."""
    return next((path for path in (folder / archive, folder / Path(archive).stem) if path.exists()), None)


def md5_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def is_published(path: Path) -> bool:
    """Return whether a file is, byte for byte, one of ESA-AD's archives."""
    if not path.is_file():
        return False
    sums = [published.md5 for published in RELEASES.values() if published.size == path.stat().st_size]
    return bool(sums) and md5_of(path) in sums


def has_published_size(archive: str | None, size: int) -> bool:
    """Return whether this many bytes fit the published archive, unpacked or packed anew."""
    published = RELEASES.get((archive or "", 2))
    return published is not None and size > published.size / 2


def require_version(path: Path, archive: str, version: int) -> None:
    """Refuse a file that is another published archive than the one asked for. No two have the same size."""
    release(archive, version)  # This raises for an unknown version.
    by_size = {published.size: key for key, published in RELEASES.items()}
    name, number = by_size.get(path.stat().st_size if path.is_file() else 0, (archive, version))
    require(name == archive, f"{path} is {name}, but this mission is {archive}; check mission= and mission.path.")
    require(
        number == version,
        f"{path} is version {number} of ESA-AD, but mission.version is {version}; "
        f"set mission.version={number}, or move the file away and fetch the other.",
    )
