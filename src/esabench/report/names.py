"""Names for a report's folders and files, which are also safe in a web address and in LaTeX."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from esabench.config.overrides import is_label, key_of
from esabench.files import digest
from esabench.ranking.standings import Standing
from esabench.ranking.variants import unusual_settings

_LONGEST, _MOST_NAMED = 70, 3
# These keys say where and how jobs run, which changes nothing in a report.
_WHERE = ("paths.", "hydra", "collection.workers", "device")
_HOW = ("timeout", "force", "dry_run", "figures", "keep_model", "overwrite")


def plain(*words: str) -> str:
    """Return the words as one name of ASCII letters, digits, _ and -. If that changes them, it ends in a digest."""
    exact = "-".join(words)
    readable = _readable(exact)
    return exact if exact == readable else f"{readable}-{digest(words)[:6]}".lstrip("-")


def _readable(text: str) -> str:
    without_accents = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w-]+", "_", without_accents)[:_LONGEST].strip("_-")


def setting_name(standing: Standing) -> str:
    """Return a name such as mission1-84_months-full, which follows from the setting alone, so that links to it last.

    Settings that are not the mission's defaults, such as the test date of your own data, add six digits.
    """
    record = standing.record
    words = [record.mission, record.phase, record.channels]
    if record.events != "all":
        words.append(str(record.events))
    if record.split != "test":
        words.append(record.split)
    unusual = unusual_settings(standing.runs[0])
    if unusual:
        words.append(digest(unusual)[:6])
    return plain(*words)


def benchmark_name(found: Sequence[Standing], arguments: Sequence[str], config_folders: Sequence[Path]) -> str:
    """Return a name such as mission1-hbos-pcc-3fa2c1. The digits are a digest of the command's keys."""
    places = {each.record.part_of.collection if each.record.part_of else each.record.mission for each in found}
    detectors = {entry.detector for standing in found for entry in standing.entries if not entry.is_chance}
    readable = _readable(f"{_named(places, 'missions')}-{_named(detectors, 'detectors')}")
    key = digest(_report_keys(arguments), [os.path.relpath(folder) for folder in config_folders])
    return f"{readable}-{key[:6]}".lstrip("-")


def report_name(kept: Sequence[str], arguments: Sequence[str]) -> str:
    """Return `all` for a plain `esabench report`, or a name such as only-hbos-3fa2c1 if filters have `kept` some."""
    keys = _report_keys(arguments)
    if not keys:
        return "all"
    readable = _readable("-".join(["only", *sorted(kept)])) if kept else "all"
    return f"{readable}-{digest(keys)[:6]}"


def _named(names: set[str], plural: str) -> str:
    return "-".join(sorted(names)) if len(names) <= _MOST_NAMED else f"{len(names)}_{plural}"


def _report_keys(arguments: Sequence[str]) -> dict[str, str]:
    """Return the last argument given for each key that can change a report."""
    return {key_of(text): text for text in arguments if _changes_report(key_of(text))}


def _changes_report(key: str) -> bool:
    """Return False for a label too, so that renaming an entry leaves the paths in a paper as they are."""
    return not key.startswith(_WHERE + _HOW) and not is_label(key)
