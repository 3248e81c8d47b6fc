"""Where a job's run and its cache entries lie, and which stored run serves it."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from esabench.config.components import identity_of
from esabench.config.composing import Config
from esabench.dataset.missions import needs_download
from esabench.errors import listing
from esabench.files import digest, slug
from esabench.identity import keys
from esabench.identity.data_files import note_store
from esabench.identity.importing import LateCode, is_unchanged
from esabench.identity.sources import content_hash
from esabench.pipeline.detector import Detector
from esabench.protocols import held_out_share, scoring_settings
from esabench.store import migrate
from esabench.store.runs import StoredRun, folder_for, last_request, latest_run_of, runs_with_key
from esabench.store.stages import StageCache

if TYPE_CHECKING:
    from esabench.pipeline.job import Job


@dataclass(frozen=True)
class Place:
    """The readable names of a run's mission, phase and channel set, which are also its folders."""

    mission: str
    phase: str
    channels: str

    def __str__(self) -> str:
        return "/".join(astuple(self))


class JobStore:
    def __init__(self, job: "Job") -> None:
        self._job = job
        self.folder_prefix = slug(job.name)
        note_store(job.results)

    @cached_property
    def place(self) -> Place:
        data, location = self._job.dataset, self._job.location
        mission = location.path.stem if location.name == "custom" and location.path else location.name
        if location.archive and data.origin != "esa-ad":
            mission += f"-{data.origin}"
        channels = _channel_set_name(self._job.config["channels"], data.channels)
        if data.scored != data.targets:
            channels += f"-scored-on-{_channel_set_name(self._job.config['score_channels'], data.scored)}"
        return Place(mission, data.phase, channels)

    @cached_property
    def folder(self) -> Path:
        parent = self._job.results.joinpath(*(slug(name) for name in astuple(self.place)))
        return folder_for(parent, self.folder_prefix, self._job.key)

    def runs(self, key: str | None = None) -> list[StoredRun]:
        """Return the stored runs with the job's key, or with another one, the last one asked for first."""
        return runs_with_key(self.folder.parent, self.folder_prefix, key or self._job.key)

    def run_keys(self) -> Iterator[str]:
        """Yield the keys under which the job's run may be stored, the present one first."""
        job = self._job
        yield job.key
        if job.is_built_from_config:
            yield from migrate.former_run_keys(job.keys, self.has_training_labels())

    def has_training_labels(self) -> bool:
        """Return whether a target channel has a label that starts before training ends."""
        labels, targets = self._job.dataset.catalog.labels, self._job.dataset.targets
        return bool(labels["channel"][labels["start"].to_numpy() <= self._job.split.training_end].isin(targets).any())

    def finished_run(self) -> StoredRun | None:
        """Return the job's stored run, if there is one that belongs to the code and the data as they are now."""
        job = self._job
        if not job.is_built_from_config or needs_download(job.location):
            return None
        for key in self.run_keys():
            for run in self.runs(key):
                record = run.record
                serves_request = job.forced_by in (None, record.forced_by) and (run.keeps_model or not job.keep_model)
                is_current = is_unchanged(record.late_code) and migrate.has_same_libraries(record, job.keys.code)
                if run.ok and serves_request and is_current:
                    return run
        return None

    @property
    def keeps_model(self) -> bool:
        """Whether to store the fitted detector in the run: if asked to, or if the run that it replaces has one."""
        job = self._job
        return job.keep_model or (bool(job.forced_by or job.objects) and any(run.keeps_model for run in self.runs()))

    def why_computed_again(self) -> str | None:
        """Return what has changed since the detector last ran here. None if it never ran, or only settings differ."""
        job = self._job
        if job.forced_by:
            return "force=true"
        last = latest_run_of(self.folder.parent, self.folder_prefix, job.name)
        if last is None or job.objects:
            return None
        record, old = last.record, last_request(last).code
        if old is None and migrate.has_same_libraries(record, job.identity):
            is_reusable = len(list(self.run_keys())) > 1
            return None if is_reusable else "its earlier runs did not record all of its code and settings"

        old = (old or record.versions) | record.metric_code
        new = job.identity.all_code | {file: content_hash(Path(file)) for file in record.late_code}
        changes = []
        for name in keys.differences(old, new):
            is_library = not name.endswith(".py") and "." in new[name]
            changes.append(f"{name} went from {old[name]} to {new[name]}" if is_library else f"{name} has changed")
        if record.fingerprint != job.dataset.mission.fingerprint:
            changes.append("the mission's files have changed")
        if changes or record.key != job.key:
            return listing(changes, 4) or None
        if not last.ok:
            return f"last time it ended as {record.status}"
        return "its run did not keep the model" if self.keeps_model and not last.keeps_model else None

    def cached_stages(self, detector: Detector, late: LateCode) -> StageCache:
        """Return the cache entries of the detector's model, scores and alarms."""
        return self._cached_stages(detector, self._job.detector, self._job.identity.parts, late)

    def _cached_stages(
        self, detector: Detector, config: Config, parts: Mapping[str, keys.Identity], late: LateCode
    ) -> StageCache:
        members = []  # An ensemble's member uses the same entries as a job of that detector alone.
        for position, member in enumerate(detector.members):
            member_config = config["model"]["members"][position]
            member_parts = {role: identity_of(member_config[role], self._job.seed) for role in parts}
            members.append(self._cached_stages(member, member_config, member_parts, late))
        dataset, model, scoring = self._job.dataset, parts["model"], scoring_settings(detector.model)
        data = keys.without_held_out(dataset.key, held_out_share(detector.threshold))
        titles = type(detector.model).__name__, type(detector.threshold).__name__
        names = keys.stage_names(data, model, parts["threshold"], scoring, titles)
        migrate.adopt_model(dataset.store, names.model, data, model, scoring)
        return StageCache(dataset.store, names, late, members)


def _channel_set_name(chosen: object, channels: list[str]) -> str:
    if chosen in ("lightweight", "full"):
        return str(chosen)
    return channels[0] if len(channels) == 1 else f"{len(channels)}_channels-{digest(channels)[:4]}"
