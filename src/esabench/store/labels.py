"""What entries are named by: the labels that users gave, and the settings in each plug-in's own config file.

Both can change while a run stays the same, so they are kept beside the runs, as a small file each.
"""

from contextlib import suppress
from pathlib import Path

from esabench.files import digest, write_json
from esabench.store.runs import StoredRun, now
from esabench.store.sealing import read_sealed, sealed

FORMAT = 1


def read_label(run: StoredRun, entry: str) -> tuple[str, str] | None:
    """Return when an entry was labelled, and how. `run` is one of its runs, and `entry` is the text that they share."""
    stored = read_sealed(_file(run, entry), FORMAT)
    return (stored["time"], stored["label"]) if stored else None


def write_label(run: StoredRun, entry: str, label: str) -> None:
    """Give an entry a label. An empty one removes its label."""
    if label:
        write_json(_file(run, entry), sealed({"time": now(), "label": label}, FORMAT))
    else:
        _file(run, entry).unlink(missing_ok=True)


def read_own_settings(run: StoredRun, detector: str) -> dict[str, str]:
    """Return a plug-in's own settings as text, from when it last ran on this run's data. Empty if they are unknown."""
    stored = read_sealed(_own_file(run, detector), FORMAT)
    return dict(stored["settings"]) if stored else {}


def write_own_settings(run: StoredRun, settings: dict[str, str]) -> None:
    if settings != read_own_settings(run, run.detector):
        with suppress(PermissionError):  # Someone else's results may still be read.
            write_json(_own_file(run, run.detector), sealed({"settings": settings}, FORMAT))


def _own_file(run: StoredRun, detector: str) -> Path:
    return _file(run, detector, run.record.part_of.collection if run.record.part_of else run.record.place)


def _file(run: StoredRun, *subject: object) -> Path:
    return run.results.joinpath("labels", f"{digest(*subject)}.json")
