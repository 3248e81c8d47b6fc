"""A folder that a report fills, and in which the user may keep files too."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from esabench.console import warn
from esabench.files import atomic, read_json, write_json

_LIST = ".esabench.json"
# esabench 0.1 kept no list. Its files are known by their names, and by how they begin.
_OLD_NAMES = {
    *("ranking", "uncertainty", "paper_table", "beside_the_paper", "phases", "other_metrics", "own_metrics", "oracle"),
    *("ranks_by_metric", "metric_agreement", "recall_by_kind", "channels", "operation", "time_and_memory", "runs"),
    *("leaderboard", "leaderboard_aspects", "leaderboard_groups", "leaderboard_pairs", "leaderboard_series"),
    *("critical_difference", "between_rows"),
}
_OLD_BEGINNINGS = (
    b"setting,",
    b"mission,phase,",
    b"collection,detector,",
    b"## ",
    b"% Needs \\usepackage",
    b"<svg xmlns",
)


class ReportFolder:
    """A file in it is the report's only if the folder's list names it, and it is still as it was written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._digests = self._listed() if (path / _LIST).exists() else self._left_by_an_old_release()

    def own(self, name: str) -> bytes | None:
        """Return a file's content, or None unless it is there and is the report's."""
        file = self.path / name
        if name not in self._digests or file.is_symlink() or not file.is_file():
            return None
        content = file.read_bytes()
        return content if _digest(content) in self._digests[name] else None

    def fill(self, files: Mapping[str, bytes]) -> None:
        """Make these the report's files, by their paths in the folder. The user's files stay as they are."""
        if not files and not self._digests:
            return
        new = {name: [_digest(content)] for name, content in files.items()}
        # Until all is written the list holds both versions, so that a kill leaves no file that seems the user's.
        both = {name: self._digests.get(name, []) + new.get(name, []) for name in self._digests | new}
        write_json(self.path / _LIST, both)
        self._digests = both
        for name in both:
            if name in files:
                self._write(name, files[name])
            elif self.own(name) is not None:
                self._delete(name)
        write_json(self.path / _LIST, new)
        self._digests = new

    def _write(self, name: str, content: bytes) -> None:
        file, before = self.path / name, self.own(name)
        if before is None and (file.exists() or file.is_symlink()):
            warn(f"{file} is not as a report wrote it, so it is kept; move it away to get the new one.")
        elif before != content:
            with atomic(file) as temporary:
                temporary.write_bytes(content)

    def _delete(self, name: str) -> None:
        file = self.path / name
        file.unlink()
        with suppress(OSError):  # Its setting's folder goes too, unless there is more in it.
            file.parent.rmdir()

    def _listed(self) -> dict[str, list[str]]:
        try:
            listed = dict(read_json(self.path / _LIST))
        except (ValueError, TypeError):
            return {}
        inside = [name for name in listed if not Path(name).is_absolute() and ".." not in Path(name).parts]
        return {name: listed[name] for name in inside if isinstance(listed[name], list)}

    def _left_by_an_old_release(self) -> dict[str, list[str]]:
        found = {}
        for file in self.path.glob("*.*"):
            if file.stem in _OLD_NAMES and file.suffix in (".csv", ".md", ".tex", ".svg") and file.is_file():
                content = file.read_bytes()
                if content.startswith(_OLD_BEGINNINGS):
                    found[file.name] = [_digest(content)]
        return found


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
