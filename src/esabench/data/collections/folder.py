"""Any folder of missions or labelled files."""

from pathlib import PurePosixPath

from esabench.data.collections.series import Files, Series, StoredMission
from esabench.errors import require


class Folder:
    """A series is a folder that has a channels.csv, a zip of one, or a file with a label column.

    The folder that a series lies in, if it is not the top one, is its group.
    """

    def __init__(self, training_share: float = 0.5) -> None:
        require(0 < training_share < 1, "collection.reader.training_share must lie between 0 and 1.")
        self.training_share = training_share

    def names(self, files: Files) -> list[str]:
        require(files.path.is_dir(), f"collection=folder reads a folder, and {files.path} is a zip; unpack it.")
        paths = [PurePosixPath(name) for name in files.names]
        missions = {path.parent for path in paths if path.name.lower() == "channels.csv"}
        require(
            PurePosixPath() not in missions,
            f"{files.path} is one mission; give it as mission.path, or the folder above it as collection.path.",
        )
        loose = [path for path in paths if missions.isdisjoint(path.parents)]
        return sorted(str(path) for path in [*missions, *(path for path in loose if _is_series(files, path))])

    def read(self, files: Files, name: str) -> Series | StoredMission:
        path, group = files.path / name, name.rpartition("/")[0]
        return StoredMission(path, self.training_share, group)


def _is_series(files: Files, path: PurePosixPath) -> bool:
    return path.suffix.lower() in (".csv", ".tsv", ".gz", ".parquet", ".xlsx", ".zip")
