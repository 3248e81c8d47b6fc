"""The cached stages from telemetry to alarms: fit, score, threshold."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from esabench.data.alarms import Alarms
from esabench.files import checksum, digest, read_json, slug, write_json
from esabench.locks import locked
from esabench.pipeline import detection
from esabench.pipeline.evaluate import Detection
from esabench.pipeline.job import VERSIONS, Job
from esabench.pipeline.resources.meter import measured

_NOTES = "notes.json"


class Stages:
    """Each stage's entry carries the notes of the stages before it, so a later one never needs them rebuilt."""

    def __init__(self, job: Job, device: str) -> None:
        self._job, self._device, self._data, self._store = job, device, job.dataset, job.dataset.store
        self._model, self._threshold = job.build("model", device), job.build("threshold", device)
        config = job.identity("model")
        ignored = getattr(self._model, "scoring_settings", ())
        fitted_with = {key: value for key, value in config.items() if key not in ignored}
        self._scoring = {key: config[key] for key in ignored if key in config}
        title = slug(type(self._model).__name__)
        self._model_name = f"{title}-{digest(VERSIONS['fit'], self._data.key, fitted_with)}"
        self._scores_name = f"{title}-{digest(VERSIONS['score'], self._model_name, config)}"
        self._checkpoint = self._store.path("checkpoints", f"{self._model_name}.pt")

    def cached(self) -> str | None:
        """The last thing short of alarms that the store holds."""
        held = {
            "scores": self._store.has("scores", self._scores_name),
            "model": self._store.has("models", self._model_name),
            "checkpoint": self._checkpoint.exists(),
        }
        return next((name for name, is_held in held.items() if is_held), None)

    def detect(self) -> Detection:
        stages: dict[str, Any] = {}
        with measured(stages, "resample"):
            _ = self._data.train, self._data.test
        # One lock over both sets of scores: a model that cannot be stored is still fitted by one worker only.
        with locked(self._store.path("scores", f"{self._scores_name}-both")):
            scores, notes = self._scores(training=False)
            training_scores = None
            if detection.uses_training_scores(self._threshold):
                training_scores, training_notes = self._scores(training=True)
                notes["stages"] = training_notes["stages"] | notes["stages"]

        def build(folder: Path) -> None:
            own: dict[str, Any] = {}
            with measured(own, "threshold"):
                train, test = self._data.train, self._data.test
                flags = detection.flags_of(self._job.name, self._threshold, train, training_scores, test, scores)
                Alarms.from_flags(flags, test.grid, test.targets).save(folder / "alarms.parquet")
            write_json(folder / _NOTES, own)

        key = digest(VERSIONS["threshold"], self._scores_name, notes["made"], self._job.identity("threshold"))
        alarms, own = self._store.get(
            "alarms",
            f"{slug(type(self._threshold).__name__)}-{key}",
            build,
            lambda folder: (Alarms.load(folder / "alarms.parquet"), read_json(folder / _NOTES)),
        )
        notes |= {"stages": stages | notes["stages"] | own}
        alarms = detection.post_processed(self._job.post, alarms, self._data.train, self._data.test, notes)
        return Detection(alarms, scores, notes, getattr(self._model, "scores_in_raw_units", False))

    def _scores(self, training: bool) -> tuple[np.ndarray, dict[str, Any]]:
        def build(folder: Path) -> None:
            notes = self._fitted
            stages = dict(notes["stages"])
            with measured(stages, "score_training" if training else "score"):
                data = self._data.train if training else self._data.test
                np.save(folder / "scores.npy", detection.scores_of(self._job.name, self._model, data, training))
            # A model may not repeat itself, so alarms are tied to these very scores.
            made = checksum(folder / "scores.npy")
            write_json(folder / _NOTES, notes | {"stages": stages, "made": made, "scoring": self._scoring})

        return self._store.get(
            "scores",
            self._scores_name + "-training" * training,
            build,
            lambda folder: (np.asarray(np.load(folder / "scores.npy", "r")), read_json(folder / _NOTES)),
        )

    @cached_property
    def _fitted(self) -> dict[str, Any]:
        """Fit the model or load it, and return its notes."""
        if not detection.can_be_stored(self._model):
            return self._fit()
        fitted_here = False

        def build(folder: Path) -> None:
            nonlocal fitted_here
            write_json(folder / _NOTES, self._fit())
            detection.save(self._model, folder / "model")
            fitted_here = True

        def read(folder: Path) -> dict[str, Any]:
            if not fitted_here:
                self._model = detection.loaded(self._model, folder / "model")
            return dict(read_json(folder / _NOTES))

        notes = self._store.get("models", self._model_name, build, read)
        self._checkpoint.unlink(missing_ok=True)
        return notes

    def _fit(self) -> dict[str, Any]:
        stages: dict[str, Any] = {}
        if hasattr(self._model, "checkpoint"):
            self._model.checkpoint = self._checkpoint
        with measured(stages, "fit"):
            detection.fit(self._model, self._data.train)
        history = {"history": self._model.history} if detection.has_history(self._model) else {}
        return {"stages": stages, "device": self._device} | history
