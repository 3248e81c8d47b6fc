"""The content of a run's run.json."""

from dataclasses import asdict, dataclass, field
from typing import Any

from esabench.identity.keys import Code
from esabench.identity.provenance import Commit
from esabench.meter import StageCost
from esabench.metrics.truth import Selection
from esabench.store.look_ahead import LookAhead

FORMAT = 2


@dataclass(frozen=True)
class PartOf:
    """The place of a run's mission in a collection."""

    collection: str
    series: str
    group: str
    variant: list[str]
    """The settings that runs must share to be on one leaderboard."""


@dataclass(frozen=True)
class CachedScores:
    entry: str
    """The name of the cache entry that held the run's scores."""
    checksum: int


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """The fields of run.json. A new field needs a default, a higher FORMAT and maybe a step in migrate.py."""

    # What was run. Every run has these.
    status: str
    """ok, failed, timeout or out_of_memory."""
    key: str
    comparable: str
    """The key that runs must share to be ranked together."""
    detector: str
    chance: bool
    seed: int | None
    mission: str
    phase: str
    channels: str
    """The name of the channel set."""
    split: str
    events: Selection
    """The selection of events that was scored."""
    scored_channels: list[str]
    span: list[str]
    """The first and the last test row, in ISO 8601."""
    origin: str
    """esa-ad, simulated or custom."""
    departures: list[str] | None
    """On ESA-AD, the keys in which the run differs from the paper's."""
    fingerprint: str
    """The hash of the mission's files."""
    part_of: PartOf | None = None
    finished: str
    forced_by: str | None = None
    """The id of the command that computed it with force=true."""
    versions: dict[str, str]
    code: Code | None
    """The detector's code. None if it was not recorded."""
    metric_code: Code
    warnings: list[str] = field(default_factory=list)

    # What a finished run adds.
    late_code: Code = field(default_factory=dict)
    """The hash of each file that a plug-in loaded as it ran, by its path."""
    stages: dict[str, StageCost] = field(default_factory=dict)
    always_on: list[str] = field(default_factory=list)
    """The channels that are flagged on every test row."""
    silenced: list[str] = field(default_factory=list)
    """Such channels if silence_always_on=true, which scores them as having no alarm."""
    own_metrics: list[str] = field(default_factory=list)
    nominal_seconds: float | None = None
    alarmed_nominal_seconds: float | None = None
    post_delay_seconds: float | None = None
    look_ahead: LookAhead = field(default_factory=LookAhead)
    learns_from_labels: bool | None = None
    """Whether the detector learns from labelled anomalies. None if that is unknown."""

    # What a detector adds. Alarms that were made elsewhere have none of it.
    device: str | None = None
    targets: list[str] = field(default_factory=list)
    levels: list[float] = field(default_factory=list)
    """The threshold's one level, or one for each target."""
    scoring: dict[str, Any] = field(default_factory=dict)
    """The model's settings that affect scoring but not fitting."""
    scores: CachedScores | None = None
    git: Commit | None = None

    # What a failed run adds.
    error: str | None = None
    traceback: str | None = None
    events_to_find: int | None = None

    files: dict[str, list[int]] = field(default_factory=dict)
    """The size and CRC-32 of each other file of the run."""

    @property
    def place(self) -> tuple[str, str, str]:
        return self.mission, self.phase, self.channels

    @property
    def collection(self) -> str:
        """The name of its collection. Outside one it is the origin, under which ESA-AD's missions are pooled."""
        return self.part_of.collection if self.part_of else self.origin

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "RunRecord":
        """The inverse of `to_json`. A stored file must pass through `migrate.upgrade_record` first."""
        values = {name: value for name, value in stored.items() if name != "format"}
        kinds = {"part_of": PartOf, "scores": CachedScores, "git": Commit, "look_ahead": LookAhead}
        values |= {name: kind(**values[name]) for name, kind in kinds.items() if values.get(name)}
        values["stages"] = {name: StageCost(**cost) for name, cost in values.get("stages", {}).items()}
        return cls(**values)
