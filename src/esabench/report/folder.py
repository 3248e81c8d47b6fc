"""A folder that a report fills, and in which the user may keep files too."""

import hashlib
from collections.abc import Mapping
from functools import cached_property

from esabench.console import warn
from esabench.files import atomic
from esabench.store.owned import LIST, OutputFolder, delete_file, file_hash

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


class ReportFolder(OutputFolder):
    def listed(self) -> dict[str, list[str]]:
        return super().listed() if (self.path / LIST).exists() else self._left_by_an_old_release()

    def own(self, name: str) -> bytes | None:
        """Return a file's content, or None unless it is there and is the report's."""
        return (self.path / name).read_bytes() if self.owns(name, self._at_first) else None

    @cached_property
    def _at_first(self) -> dict[str, list[str]]:
        return self.listed()

    def fill(self, files: Mapping[str, bytes], overwrite: bool = False) -> None:
        """Make these the report's files, by their paths in the folder. The user's files stay, unless `overwrite`."""
        before = self.listed()
        if not files and not before:
            return
        new = {name: [hashlib.sha256(content).hexdigest()[:16]] for name, content in files.items()}
        with self.changing({name: [] for name in before} | new):
            for name, content in files.items():
                if self.owns(name, new):
                    continue
                if overwrite or self.is_free(name, before):
                    with atomic(self.path / name) as temporary:
                        temporary.write_bytes(content)
                else:
                    file = self.path / name
                    warn(f"{file} is not as a report wrote it, so it is kept; move it away to get the new one.")
            for name in before.keys() - files.keys():
                if self.owns(name, before):
                    self._delete(name)

    def _delete(self, name: str) -> None:
        delete_file(self.path, name)

    def _left_by_an_old_release(self) -> dict[str, list[str]]:
        found = {}
        for file in self.path.glob("*.*"):
            is_named_so = file.stem in _OLD_NAMES and file.suffix in (".csv", ".md", ".tex", ".svg")
            if is_named_so and file.is_file() and file.read_bytes().startswith(_OLD_BEGINNINGS):
                found[file.name] = [file_hash(file)]
        return found
