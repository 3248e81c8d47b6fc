"""Which runs have the settings that a search chose. The note is kept by the run's key, so it outlasts force=true."""

from pathlib import Path

from esabench.files import write_json
from esabench.store.runs import StoredRun
from esabench.store.sealing import read_sealed, sealed

FORMAT = 1


def chosen_from(run: StoredRun) -> int | None:
    """Return among how many settings `tune` chose this run's, without seeing its test rows. None if it did not."""
    stored = read_sealed(_file_of(run), FORMAT)
    return int(stored["settings"]) if stored else None


def note_winner(run: StoredRun, settings: int) -> None:
    """Record that a search chose a run's settings among this many. Of several searches, the largest counts."""
    write_json(_file_of(run), sealed({"settings": max(settings, chosen_from(run) or 0)}, FORMAT))


def _file_of(run: StoredRun) -> Path:
    return run.results / "studies" / "winners" / f"{run.record.key}.json"
