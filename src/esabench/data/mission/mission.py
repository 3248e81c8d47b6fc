"""A mission on disk: its tables, its samples and what identifies them."""

from dataclasses import asdict
from functools import cached_property
from itertools import compress
from pathlib import Path

from esabench.data.formats.reading import AS_IT_COMES, Reading
from esabench.data.mission.archive import open_source
from esabench.data.mission.catalog import read_catalog, table_members
from esabench.data.mission.samples import SampleReader
from esabench.data.mission.single_file import SingleFile
from esabench.files import digest

SIMULATION_MARKER = "simulated.json"


class Mission:
    def __init__(self, path: Path, trust_pickles: bool = False, *, reading: Reading = AS_IT_COMES) -> None:
        self.source, self._reading = open_source(path, reading), reading
        self.catalog = read_catalog(self.source, reading)
        channels = self.catalog.channels
        names = channels.index.tolist()
        categorical = frozenset(compress(names, channels["categorical"].tolist()))
        listed = frozenset([*names, *self.catalog.telecommands])
        self.reader = SampleReader(self.source, categorical, trust_pickles, reading, listed)

    @property
    def simulated(self) -> bool:
        return SIMULATION_MARKER in self.source.sizes

    @property
    def size(self) -> int:
        """The bytes in its files."""
        return sum(self.source.sizes.values())

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the files' sizes and checksums. It depends on their content, and not on their place or dates.

        The settings for reading the files are part of it only where they differ from the defaults.
        """
        markers = [member for member in self.source.sizes if member.lower() == SIMULATION_MARKER]
        members = sorted([*table_members(self.source).values(), *markers]) + self.reader.members()
        files = [(member, self.source.signature(member)) for member in members]
        non_defaults = {key: value for key, value in asdict(self._reading).items() if value and key != "telemetry_file"}
        if self.catalog.has_categories_in_labels:
            non_defaults["categories"] = "labels"
        if isinstance(self.source, SingleFile):
            non_defaults |= self.source.ways
        return digest(files, non_defaults) if non_defaults else digest(files)
