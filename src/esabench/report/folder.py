"""A folder that a report fills, and in which the user may keep files too."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cached_property

from esabench.console import warn
from esabench.files import atomic
from esabench.store.owned import OutputFolder, delete_file


class ReportFolder(OutputFolder):
    def read(self, name: str) -> bytes:
        """Return the content of a file that a report wrote, and nothing for any other."""
        return (self.path / name).read_bytes() if self.owns(name, self._listed_at_first) else b""

    @cached_property
    def _listed_at_first(self) -> dict[str, list[str]]:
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
                    delete_file(self.path, name)


def written_before(name: str, key: str, earlier: Sequence[ReportFolder]) -> bytes:
    """Return an earlier report's file of this name that has the key in it; nothing if there is none."""
    contents = (folder.read(name) for folder in earlier)
    return next((content for content in contents if key.encode() in content), b"")
