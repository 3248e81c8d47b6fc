"""Which of a mission's files hold its samples."""

import re
from pathlib import PurePosixPath

from esabench.console import warn
from esabench.data.formats.containers import table_suffix
from esabench.data.mission.archive import Source
from esabench.errors import EsabenchError, listing, require, require_known

_FOLDER = "telemetry/"
_PART = re.compile(r"telemetry[-_ .][^/]*")


def own_files(source: Source) -> dict[str, str]:
    """Return the files of single channels and telecommands, by `channels/NAME` or `telecommands/NAME`."""
    found: dict[str, list[str]] = {}
    for member in source.sizes:
        suffix = ".zip" if member.endswith(".zip") else table_suffix(member)
        if suffix and member.startswith(("channels/", "telecommands/")):
            found.setdefault(member[: -len(suffix)], []).append(member)
    for stem, members in found.items():
        require(len(members) == 1, f"{source.path} has {listing(sorted(members))}; keep one file for {stem}.")
    return {stem: member for stem, (member,) in found.items()}


def shared_files(source: Source, telemetry_file: str | None) -> list[str]:
    """Return the files that hold many channels: one, or one for each day or the like. An unclear choice is refused."""
    tables = sorted(member for member in source.sizes if table_suffix(member) and not _is_hidden(member))
    whole = [member for member in tables if member.lower() == f"telemetry{table_suffix(member)}"]
    options = {member: [member] for member in whole}
    in_folder = [member for member in tables if member.lower().startswith(_FOLDER)]
    if in_folder:
        options[_FOLDER] = in_folder
    if telemetry_file:
        options = {member: [member] for member in tables} | options
        require_known("mission.telemetry_file", telemetry_file, options)
        return options[telemetry_file]
    if len(options) > 1:
        raise EsabenchError(
            f"{source.path} has {' and '.join(options)}; keep one, name it with mission.telemetry_file, "
            f"or put all parts in the folder {_FOLDER}."
        )
    parts = [member for member in tables if _PART.fullmatch(member.lower()) and member not in whole]
    if not options:
        return parts
    ((name, members),) = options.items()
    if parts:
        warn(f"{source.path}: {name} is read, and not {listing(parts, 3)}; to read all, put them in {_FOLDER}.")
    return members


def _is_hidden(member: str) -> bool:
    """Return whether a file is one that macOS or Excel leaves beside the real one."""
    return PurePosixPath(member).name.startswith((".", "~$"))
