"""Finding a job's run folder, its cache entries, and a stored run that it can reuse."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from esabench.config.components import identity_of
from esabench.config.settings import JobSettings
from esabench.dataset.dataset import Dataset
from esabench.errors import listing
from esabench.files import digest, slug
from esabench.identity.data_files import note_store
from esabench.identity.importing import LateCode, is_unchanged
from esabench.identity.job import JobKeys
from esabench.identity.keys import Identity, differences, on_test_rows, refit_data_key, stage_names, without_held_out
from esabench.identity.sources import content_hash
from esabench.pipeline.detector import Detector
from esabench.protocols import held_out_share, scoring_settings
from esabench.store import migrate
from esabench.store.runs import StoredRun, folder_for, last_request, latest_run_of, runs_with_key
from esabench.store.stages import StageCache

_Refit = tuple[slice, slice]
"""The rows of the whole grid that a refit learns from, and the test rows that it scores."""


@dataclass(frozen=True)
class Place:
    """The readable names of a run's mission, phase and channel set, which are also its folders."""

    mission: str
    phase: str
    channels: str

    def __str__(self) -> str:
        return "/".join(astuple(self))

    @classmethod
    def of(cls, settings: JobSettings, data: Dataset) -> "Place":
        location, config = settings.location, settings.config
        mission = location.path.stem if location.name == "custom" and location.path else location.name
        if location.archive and data.origin != "esa-ad":
            mission += f"-{data.origin}"
        channels = _channel_set_name(config["channels"], data.channels)
        if data.scored != data.targets:
            channels += f"-scored-on-{_channel_set_name(config['score_channels'], data.scored)}"
        return cls(mission, data.phase, channels)


class JobStore:
    """Looks up one job in the results folder and the cache. `forced_by` is the id of a command with force=true."""

    def __init__(self, settings: JobSettings, dataset: Dataset, keys: JobKeys, forced_by: str | None) -> None:
        self._settings, self._dataset, self._keys, self._forced_by = settings, dataset, keys, forced_by
        self._name = str(keys.detector["name"])
        self.folder_prefix = slug(self._name)
        note_store(settings.results)

    @cached_property
    def folder(self) -> Path:
        place = Place.of(self._settings, self._dataset)
        parent = self._settings.results.joinpath(*map(slug, astuple(place)))
        return folder_for(parent, self.folder_prefix, self._keys.run)

    def runs(self, key: str | None = None) -> list[StoredRun]:
        """Return the stored runs with `key`, by default the job's. The most recently requested comes first."""
        return runs_with_key(self.folder.parent, self.folder_prefix, key or self._keys.run)

    def run_keys(self) -> Iterator[str]:
        """Yield the job's run key, and then its former keys from `migrate`."""
        yield self._keys.run
        if not self._keys.code.object_roles and "model" in self._keys.detector:
            yield from migrate.former_run_keys(self._keys, self.has_training_labels())

    def has_training_labels(self) -> bool:
        """Return whether a target channel has a label that starts before training ends."""
        catalog = self._dataset.catalog
        in_training = catalog.label_arrays.start <= self._settings.split.training_end
        return any(in_training[catalog.label_rows_on(name)].any() for name in self._dataset.targets)

    def finished_run(self) -> StoredRun | None:
        """Return the job's finished run, or None if none matches the present code and data."""
        for key in self.run_keys():
            for run in self.runs(key):
                record = run.record
                is_current = is_unchanged(record.late_code) and migrate.has_same_libraries(record, self._keys.code)
                has_model_if_needed = run.keeps_model or not self._settings.keep_model
                if run.ok and is_current and has_model_if_needed and self._forced_by in (None, record.forced_by):
                    return run
        return None

    @property
    def keeps_model(self) -> bool:
        """Whether to store the fitted detector in the run: if asked to, or if the run that it replaces has one."""
        may_replace = bool(self._forced_by or self._keys.code.object_roles)
        return self._settings.keep_model or (may_replace and any(run.keeps_model for run in self.runs()))

    def why_computed_again(self) -> str | None:
        """Return what has changed since the detector last ran here. None if it never ran, or only settings differ."""
        if self._forced_by:
            return "force=true"
        last = latest_run_of(self.folder.parent, self.folder_prefix, self._name)
        if last is None or self._keys.code.object_roles:
            return None
        record, old = last.record, last_request(last).code
        if old is None and migrate.has_same_libraries(record, self._keys.code):
            return migrate.why_not_reused(list(self.run_keys()))

        old = (old or record.versions) | record.metric_code
        new = self._keys.code.all_code | {file: content_hash(Path(file)) for file in record.late_code}
        changes = []
        for name in differences(old, new):
            is_library = not name.endswith(".py") and "." in new[name]
            changes.append(f"{name} went from {old[name]} to {new[name]}" if is_library else f"{name} has changed")
        if record.fingerprint != self._dataset.mission.fingerprint:
            changes.append("the mission's files have changed")
        if changes or record.key != self._keys.run:
            return listing(changes, 4) or None
        if not last.ok:
            return f"last time it ended as {record.status}"
        return "its run did not keep the model" if self.keeps_model and not last.keeps_model else None

    def cached_stages(self, detector: Detector, late: LateCode, refit: _Refit | None = None) -> StageCache:
        """Return the cache entries of the detector's model, scores and alarms: of its first fit, or of a `refit`."""
        return self._cached_stages(detector, self._keys.detector, self._keys.code.parts, late, refit)

    def _cached_stages(
        self,
        detector: Detector,
        config: Mapping[str, Any],
        parts: Mapping[str, Identity],
        late: LateCode,
        refit: _Refit | None,
    ) -> StageCache:
        members = []  # An ensemble's member uses the same entries as a job of that detector alone.
        for position, member in enumerate(detector.members):
            member_config = config["model"]["members"][position]
            member_parts = {role: identity_of(member_config[role], self._settings.seed) for role in parts}
            members.append(self._cached_stages(member, member_config, member_parts, late, refit))
        dataset, model, scoring = self._dataset, parts["model"], scoring_settings(detector.model)
        data = refit_data_key(dataset.key, refit[0]) if refit else dataset.key
        data = without_held_out(data, held_out_share(detector.threshold))
        titles = type(detector.model).__name__, type(detector.threshold).__name__
        names = stage_names(data, model, parts["threshold"], scoring, titles)
        migrate.adopt_model(dataset.store, names.model, data, model, scoring)
        return StageCache(dataset.store, on_test_rows(names, refit[1]) if refit else names, late, members)


def _channel_set_name(chosen: object, channels: list[str]) -> str:
    if chosen in ("lightweight", "full"):
        return str(chosen)
    return channels[0] if len(channels) == 1 else f"{len(channels)}_channels-{digest(channels)[:4]}"
