"""Where a detector's stages keep their outputs. The flow is the same in each of these stores."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal, Protocol, TypeVar

from esabench.console import recording, warn_again
from esabench.files import read_json, write_json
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
    name: StageName
    compute: Callable[[], Output]
    save: Callable[[Output, Path], None]
    load: Callable[[Path], Output | None]
    """Returns None if the folder holds nothing that serves this job."""
    is_mapped: bool = False
    """Whether to load the output again once it is saved, which moves a large array from memory to a mapped file."""


class StageStore(Protocol):
    def get(self, stage: Stage[Output]) -> Output:
        """Return a stage's output, which is computed unless it is kept."""

    def has_model(self) -> bool:
        """Return whether the fitted model is kept."""

    def one_worker(self) -> AbstractContextManager[None]:
        """Keep other processes from computing the same scores meanwhile."""

    def checkpoint(self) -> Path | None:
        """Return the file in which unfinished training may be kept."""

    def drop_checkpoint(self) -> None:
        """Remove that file, once training has finished."""

    def of_member(self, position: int) -> "StageStore":
        """Return the store of one of an ensemble's members."""


class InMemory:
    """For objects and the checker: nothing says when an object has changed, so nothing outlives it.

    It serves one model and one training set, so it keeps the fit and the training scores for further test sets.
    """

    def __init__(self) -> None:
        self._kept: dict[StageName, Any] = {}

    def get(self, stage: Stage[Output]) -> Output:
        if stage.name not in ("model", "training_scores"):
            return stage.compute()
        if stage.name not in self._kept:
            self._kept[stage.name] = stage.compute()
        output: Output = self._kept[stage.name]
        return output

    def has_model(self) -> bool:
        return "model" in self._kept

    def one_worker(self) -> AbstractContextManager[None]:
        return nullcontext()

    def checkpoint(self) -> None:
        return None

    def drop_checkpoint(self) -> None:
        """There is none."""

    def of_member(self, position: int) -> "InMemory":
        return InMemory()


class OnDisk:
    """One job's entries in the cache."""

    def __init__(
        self,
        cache: Store,
        names: StageNames,
        earlier_model_name: str | None,
        late: LateCode,
        members: Sequence["OnDisk"] = (),
    ) -> None:
        self._members = members
        self._cache, self._names, self._earlier_model_name, self._late = cache, names, earlier_model_name, late

    def get(self, stage: Stage[Output]) -> Output:
        folder = self._cache.path(_FOLDERS[stage.name], getattr(self._names, stage.name))
        with locked(folder):
            if stage.name == "model":
                self._take_over_earlier_model(folder)
            output = self._load(stage, folder)
            if output is None:
                output = self._compute(stage, folder)
            return output

    def _load(self, stage: Stage[Output], folder: Path) -> Output | None:
        if not self._cache.is_usable(folder):
            return None
        late_files = read_json(folder / _LATE_CODE) if (folder / _LATE_CODE).exists() else {}
        if not is_unchanged(late_files):
            return None
        self._late.inherit(late_files)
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
                write_json(temporary / _WARNINGS, warnings)
            if self._late.files():
                write_json(temporary / _LATE_CODE, self._late.files())

        self._cache.write(folder, build)
        mapped = stage.load(folder) if stage.is_mapped else None
        return output if mapped is None else mapped

    def has_model(self) -> bool:
        return any(self._cache.has("models", name) for name in (self._names.model, self._earlier_model_name) if name)

    def one_worker(self) -> AbstractContextManager[None]:
        return locked(self._cache.path("scores", f"{self._names.scores}-both"))

    def checkpoint(self) -> Path:
        file = self._checkpoint_of(self._names.model)
        file.parent.mkdir(parents=True, exist_ok=True)
        if self._cache.forced_by:
            self.drop_checkpoint()
        return file

    def drop_checkpoint(self) -> None:
        self._checkpoint_of(self._names.model).unlink(missing_ok=True)

    @property
    def scores_entry(self) -> str:
        return self._names.scores

    def of_member(self, position: int) -> "OnDisk":
        return self._members[position]

    def _checkpoint_of(self, model_name: str) -> Path:
        return self._cache.path("checkpoints", f"{model_name}.pt")

    def _take_over_earlier_model(self, folder: Path) -> None:
        """Give a model or checkpoint that esabench 0.1 stored its present name."""
        if self._earlier_model_name is None or folder.exists():
            return
        earlier = self._cache.path("models", self._earlier_model_name)
        if earlier.exists():
            earlier.rename(folder)
        elif self._checkpoint_of(self._earlier_model_name).exists():
            self._checkpoint_of(self._earlier_model_name).rename(self._checkpoint_of(self._names.model))

    def latest_cached_stage(self) -> str | None:
        """Return the latest of checkpoint, model and scores that is in the cache, or None."""
        if self._cache.has("scores", self._names.scores):
            return "scores"
        if self.has_model():
            return "model"
        names = [name for name in (self._names.model, self._earlier_model_name) if name]
        if not self._cache.forced_by and any(self._checkpoint_of(name).exists() for name in names):
            return "checkpoint"
        return None
