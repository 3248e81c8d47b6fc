"""A mission on disk: its tables, its samples and what identifies them."""

from functools import cached_property
from pathlib import Path

from esabench.data.mission.archive import open_source
from esabench.data.mission.catalog import TABLES, read_catalog
from esabench.data.mission.samples import SampleReader
from esabench.files import digest

SIMULATION_MARKER = "simulated.json"


class Mission:
    def __init__(self, path: Path, trust_pickles: bool = False) -> None:
        self.source = open_source(path)
        self.catalog = read_catalog(self.source)
        channels = self.catalog.channels
        self.reader = SampleReader(self.source, frozenset(channels.index[channels["categorical"]]), trust_pickles)

    @property
    def simulated(self) -> bool:
        return SIMULATION_MARKER in self.source.sizes

    @property
    def size(self) -> int:
        """The bytes in its files."""
        return sum(self.source.sizes.values())

    @cached_property
    def fingerprint(self) -> str:
        """Made of the files' sizes and checksums: it follows their content, not their place or dates."""
        tables = sorted(member for member in self.source.sizes if member.lower() in (*TABLES, SIMULATION_MARKER))
        return digest([(member, self.source.signature(member)) for member in tables + self.reader.members()])
