"""The cache of one job's model, scores and alarms."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Literal, TypeVar

from esabench.console import recording, warn_again
from esabench.files import read_json, write_json_in_place
from esabench.identity.importing import LateCode, is_unchanged
from esabench.identity.keys import StageNames
from esabench.locks import locked
from esabench.store.cache import Store

Output = TypeVar("Output")
StageName = Literal["model", "scores", "training_scores", "alarms"]

_FOLDERS = {"model": "models", "scores": "scores", "training_scores": "scores", "alarms": "alarms"}
_LATE_CODE, _WARNINGS = "late_code.json", "warnings.json"


@dataclass(frozen=True)
class Stage(Generic[Output]):
    """How to compute, save and load the output of one of a detector's steps."""

    name: StageName
    compute: Callable[[], Output]
    save: Callable[[Output, Path], None]
    load: Callable[[Path], Output | None]
    """Returns None if this job cannot use the output in the folder."""
    reload_after_saving: bool = False
    """Whether to return the saved file, memory-mapped, in place of the computed array. That frees its memory."""


class NoCache:
    """A stand-in for StageCache that stores nothing. It is for Python objects, whose changes esabench cannot see."""

    def get(self, stage: Stage[Output]) -> Output:
        return stage.compute()

    def find(self, stage: Stage[Output]) -> Output | None:
        return None

    def has_model(self) -> bool:
        return False

    def scoring_lock(self) -> AbstractContextManager[object]:
        return nullcontext()

    def checkpoint(self) -> None:
        return None

    def drop_checkpoint(self) -> None:
        pass

    def of_member(self, position: int) -> "NoCache":
        return self


@dataclass(frozen=True)
class StageCache:
    """One job's entries in the cache. `members` holds the entries of each member of an ensemble."""

    store: Store
    names: StageNames
    late: LateCode
    members: Sequence["StageCache"] = ()

    def get(self, stage: Stage[Output]) -> Output:
        """Return a stage's output from the cache. If it is not there, compute it and store it."""
        folder = self._folder_of(stage)
        with locked(folder):
            output = self._load(stage, folder)
            return self._compute(stage, folder) if output is None else output

    def find(self, stage: Stage[Output]) -> Output | None:
        """Return a stage's output from the cache, or None if it is not there."""
        folder = self._folder_of(stage)
        with locked(folder):
            return self._load(stage, folder)

    def _folder_of(self, stage: Stage[Output]) -> Path:
        return self.store.path(_FOLDERS[stage.name], getattr(self.names, stage.name))

    def _load(self, stage: Stage[Output], folder: Path) -> Output | None:
        if not self.store.is_usable(folder):
            return None
        late_files = read_json(folder / _LATE_CODE) if (folder / _LATE_CODE).exists() else {}
        if not is_unchanged(late_files):
            return None
        self.late.inherit(late_files)
        output = stage.load(folder)
        if output is not None and (folder / _WARNINGS).exists():
            warn_again(read_json(folder / _WARNINGS))
        return output

    def _compute(self, stage: Stage[Output], folder: Path) -> Output:
        with recording() as warnings:
            output = stage.compute()

        def build(temporary: Path) -> None:
            stage.save(output, temporary)
            if warnings:
                write_json_in_place(temporary / _WARNINGS, warnings)
            if self.late.files():
                write_json_in_place(temporary / _LATE_CODE, self.late.files())

        self.store.write(folder, build)
        mapped = stage.load(folder) if stage.reload_after_saving else None
        return output if mapped is None else mapped

    def has_model(self) -> bool:
        return self.store.has("models", self.names.model)

    def scoring_lock(self) -> AbstractContextManager[object]:
        """Keep other processes waiting while this one makes the test scores and the training scores."""
        return locked(self.store.path("scores", f"{self.names.scores}-both"))

    def checkpoint(self) -> Path:
        """Return the file in which a model may save its unfinished training."""
        self._checkpoint.parent.mkdir(parents=True, exist_ok=True)
        if self.store.forced_by:
            self.drop_checkpoint()
        return self._checkpoint

    def drop_checkpoint(self) -> None:
        self._checkpoint.unlink(missing_ok=True)

    @property
    def _checkpoint(self) -> Path:
        return self.store.path("checkpoints", f"{self.names.model}.pt")

    def of_member(self, position: int) -> "StageCache":
        return self.members[position]

    def latest_cached_stage(self) -> str | None:
        """Return how far the job has got: "checkpoint", "model" or "scores". None if nothing is cached."""
        if self.store.has("scores", self.names.scores):
            return "scores"
        if self.has_model():
            return "model"
        return "checkpoint" if self._checkpoint.exists() and not self.store.forced_by else None


AnyCache = StageCache | NoCache
