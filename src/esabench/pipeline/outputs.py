"""The outputs of a detector's steps, and how each is written to a cache entry and read from it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from esabench.data.alarms import Alarms
from esabench.files import read_json, write_json_in_place
from esabench.meter import StageCost
from esabench.plug_in_calls import History
from esabench.probe.measure import ReadAhead
from esabench.protocols import Threshold
from esabench.store import migrate

_NOTES = "notes.json"


@dataclass(frozen=True)
class FitRecord:
    """The facts of one fit of a model. Each fit has a random `id`, since fitting again may give another model."""

    id: str
    device: str
    cost: StageCost
    history: History
    learns_from_labels: bool | None = None
    """What the probe found. None if it could not tell, or did not run."""

    def to_json(self) -> dict[str, Any]:
        notes = {"id": self.id, "device": self.device, "stages": {"fit": asdict(self.cost)}, "history": self.history}
        return notes | {"learns_from_labels": self.learns_from_labels}

    @classmethod
    def from_json(cls, notes: dict[str, Any]) -> "FitRecord":
        cost = StageCost(**notes["stages"]["fit"])
        return cls(notes["id"], notes["device"], cost, notes["history"], notes.get("learns_from_labels"))

    def save(self, folder: Path) -> None:
        write_json_in_place(folder / _NOTES, self.to_json())

    @classmethod
    def load(cls, folder: Path) -> "FitRecord":
        return cls.from_json(migrate.upgrade_fit_notes(read_json(folder / _NOTES)))


@dataclass(frozen=True, eq=False)
class Scores:
    values: np.ndarray
    id: str
    """A random id that ties cached alarms to these scores, since scoring again may give other values."""
    fit: FitRecord
    """The fit of the model that made the scores."""
    cost: StageCost
    in_raw_units: bool
    read_ahead: ReadAhead | None = None
    """The model's look-ahead, or None if it was not measured."""

    def save(self, folder: Path) -> None:
        np.save(folder / "scores.npy", self.values)
        _write_notes(folder, self, id=self.id, fit=self.fit.to_json(), in_raw_units=self.in_raw_units)

    @classmethod
    def load(cls, folder: Path) -> "Scores":
        notes, values = read_json(folder / _NOTES), np.asarray(np.load(folder / "scores.npy", "r"))
        fit, cost = FitRecord.from_json(notes["fit"]), StageCost(**notes["cost"])
        return cls(values, notes["id"], fit, cost, notes["in_raw_units"], _read_ahead_from_json(notes))

    @classmethod
    def load_of_fit(cls, folder: Path, fit_id: str | None) -> "Scores | None":
        """Return None if a `fit_id` is given, and the scores in the folder come from another fit."""
        scores = cls.load(folder)
        return scores if fit_id in (None, scores.fit.id) else None


@dataclass(frozen=True, eq=False)
class RaisedAlarms:
    """The threshold's alarms, before post-processing."""

    alarms: Alarms
    score_ids: list[str]
    cost: StageCost
    levels: list[float]
    """The threshold's one level, or one for each target. Empty if it has no fixed level."""
    read_ahead: ReadAhead | None = None
    """The threshold's look-ahead, or None if it was not measured."""
    learns_from_labels: bool | None = None
    """What the probe found of the threshold, as in FitRecord."""

    def save(self, folder: Path) -> None:
        self.alarms.save(folder / "alarms.parquet")
        _write_notes(
            folder, self, score_ids=self.score_ids, levels=self.levels, learns_from_labels=self.learns_from_labels
        )

    @classmethod
    def load(cls, folder: Path) -> "RaisedAlarms":
        notes = read_json(folder / _NOTES)
        alarms, cost = Alarms.load(folder / "alarms.parquet"), StageCost(**notes["cost"])
        probed = _read_ahead_from_json(notes), notes.get("learns_from_labels")
        return cls(alarms, notes["score_ids"], cost, notes["levels"], *probed)


def _write_notes(folder: Path, output: Scores | RaisedAlarms, **notes: object) -> None:
    measured = {"read_ahead": asdict(output.read_ahead)} if output.read_ahead else {}
    write_json_in_place(folder / _NOTES, notes | {"cost": asdict(output.cost)} | measured)


def _read_ahead_from_json(notes: dict[str, Any]) -> ReadAhead | None:
    return ReadAhead(**notes["read_ahead"]) if "read_ahead" in notes else None


@dataclass(frozen=True, eq=False)
class Detection:
    """A detector's alarms and scores, with the facts about them that a run records."""

    alarms: Alarms
    scores: np.ndarray | None = None
    in_raw_units: bool = False
    fit: FitRecord | None = None
    """None for alarms that were made elsewhere."""
    costs: dict[str, StageCost] = field(default_factory=dict)
    """What each stage took when it was computed, which may have been in an earlier job."""
    scoring_settings: tuple[str, ...] = ()
    """The names of the model's settings that affect scoring but not fitting."""
    levels: list[float] = field(default_factory=list)
    """The threshold's levels, as in RaisedAlarms."""
    threshold: Threshold | None = None
    """The threshold, if one judged all of `scores` in one pass. It is not fitted if its alarms were cached."""
    read_ahead: ReadAhead = ReadAhead(None, None)  # noqa: RUF009 (it is frozen)
    """The look-ahead of the model and the threshold together."""
    learns_from_labels: bool | None = None
    """Whether the model or the threshold learns from labelled anomalies. None if that is unknown."""
    post_delay: int | None = None
    """How long post-processing may take to decide on an alarm, in nanoseconds. None without post-processing."""
