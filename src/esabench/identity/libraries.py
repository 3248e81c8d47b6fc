"""Tells installed libraries from the user's own code. Keys hold a library's version, but a hash of own code."""

import json
import re
import sysconfig
from functools import cache
from importlib.metadata import Distribution, PackageNotFoundError, distributions, version
from pathlib import Path

_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
_INSTALL_FOLDERS = {"site-packages", "dist-packages"}
# Saves searching every distribution's list of files for these.
_DISTRIBUTION_NAMES = {"sklearn": "scikit-learn", "yaml": "PyYAML"}
# A library that computes with one of these can change its results when that one is upgraded.
_NUMERICAL = {"numpy", "scipy", "scikit-learn", "torch", "numba", "pandas"}


def is_standard(file: Path) -> bool:
    """Return whether a file belongs to Python's standard library."""
    return not _INSTALL_FOLDERS & set(file.parts) and file.resolve().is_relative_to(_STANDARD_LIBRARY)


@cache
def versions_of(top_name: str, folder: Path) -> dict[str, str]:
    """Return the versions of the library that installed the module `top_name`, and of its numerical dependencies.

    The result is empty if no library installed it. The module then counts as the user's own.
    """
    found = {}
    for distribution in _owners(top_name, folder):
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        is_conda = (distribution.read_text("INSTALLER") or "").startswith("conda")
        if ("dir_info" in origin or "vcs_info" in origin) and not is_conda:
            return {}  # Installed from a folder or a repository, whose code changes while its version stays.
        metadata = distribution.metadata
        archive = origin.get("archive_info", {}).get("hash", "")  # Tells apart hand-built wheels of one version.
        found[metadata["Name"].lower()] = f"{metadata['Version']} {archive[:19]}".strip()
        for requirement in metadata.get_all("Requires-Dist", []):
            name = re.split(r"[^\w.-]", requirement)[0].lower()
            if name in _NUMERICAL and "extra" not in requirement:
                found.setdefault(name, _version(name))
    return found


def _version(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        return "absent"


def _owners(top_name: str, folder: Path) -> list[Distribution]:
    named = distributions(name=_DISTRIBUTION_NAMES.get(top_name, top_name), path=[str(folder)])
    owners = [each for each in named if _owns(each, top_name, folder)]
    return owners or [each for each in distributions(path=[str(folder)]) if _owns(each, top_name, folder)]


def _owns(distribution: Distribution, top_name: str, folder: Path) -> bool:
    record = distribution.read_text("RECORD")
    if record is not None:
        return re.search(rf"(?m)^{re.escape(top_name)}(/|\.[\w.-]*(py|so),)", record) is not None
    # Debian's packages list no files. Neither does the metadata that a build leaves in a user's own source folder.
    names = (distribution.read_text("top_level.txt") or "").split()
    return folder.name in _INSTALL_FOLDERS and top_name in names


def is_installed(file: Path) -> bool:
    """Return whether a file belongs to Python itself or to an installed library."""
    if is_standard(file):
        return True
    for folder in file.parents:
        if folder.name in _INSTALL_FOLDERS:
            return bool(versions_of(file.relative_to(folder).parts[0].partition(".")[0], folder))
    return False
