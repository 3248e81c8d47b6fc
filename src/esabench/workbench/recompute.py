"""Getting back a run's telemetry, scores and model. Whatever is computed again is compared with the stored run."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import numpy as np

from esabench.config.composing import Config
from esabench.console import note, warn
from esabench.data.alarms import Alarms
from esabench.dataset.dataset import Dataset
from esabench.errors import listing, require
from esabench.identity import keys, shipped
from esabench.identity.importing import importing_first_from, is_unchanged, watching
from esabench.identity.objects import describe
from esabench.identity.sources import content_hash, reach_of
from esabench.locks import locked
from esabench.pipeline.cached_detection import CachedDetection
from esabench.pipeline.detector import Detector
from esabench.pipeline.job import ROLES, Job
from esabench.pipeline.kept_detector import open_detector
from esabench.pipeline.outputs import Scores
from esabench.pipeline.refitting import detect_with_refits
from esabench.pipeline.resources import devices
from esabench.protocols import Model
from esabench.store.cache import Store
from esabench.store.runs import MODEL, SOURCE, StoredRun
from esabench.store.trust import Trust
from esabench.workbench.settings import require_importable, require_its_data


def dataset_of(run: StoredRun, config: Config) -> Dataset:
    require_its_data(config)
    dataset = Dataset(config)
    require(
        dataset.mission.fingerprint == run.record.fingerprint,
        f"{dataset.mission.source.path} has changed since the run {run.folder}; run the detector again, "
        "or open the run with mission.path= set to the files as they were.",
    )
    return dataset


def cached_scores(run: StoredRun, config: Config) -> np.ndarray | None:
    """Return the run's scores if the cache still has them, and otherwise None."""
    if run.record.scores is None:
        return None
    cache = Store(Path(config["paths"]["data"]))
    folder = cache.path("scores", Path(run.record.scores.entry).name)
    if not folder.exists():
        return None
    with locked(folder):
        values = Scores.load(folder).values if cache.is_usable(folder) else None
    return values if values is not None and scores_match_run(run, values) else None


def scores_match_run(run: StoredRun, scores: np.ndarray) -> bool:
    return run.record.scores is not None and keys.scores_checksum(scores) == run.record.scores.checksum


def import_plug_ins(run: StoredRun, trusted: bool) -> AbstractContextManager[None]:
    """Return a context that imports a trusted run's copies of the plug-ins, if the user's own are gone or edited."""
    return importing_first_from(run.folder / SOURCE) if trusted and differing_sources(run) else nullcontext()


def differing_sources(run: StoredRun) -> list[str]:
    """Return the plug-in files in a run's folder that the user does not have, or has in another version."""
    source, differing = run.folder / SOURCE, []
    for copy in sorted(source.rglob("*.py")):
        module = ".".join(copy.relative_to(source).with_suffix("").parts).removesuffix(".__init__")
        found = reach_of([module]).own.get(module)
        if module != "__main__" and (found is None or content_hash(found) != content_hash(copy)):
            differing.append(copy.relative_to(source).as_posix())
    return differing


def kept_detector(run: StoredRun, device: str, trusted: bool) -> Detector:
    require(
        run.keeps_model,
        f"The run {run.folder} did not keep its detector; run it again with keep_model=true, which reuses the cache.",
    )
    code = run.record.code or {}
    with import_plug_ins(run, trusted):
        kept = open_detector(run.folder / MODEL, Trust(run.folder, code, trusted), device)
    in_memory = describe(kept.model).in_memory | describe(kept.threshold).in_memory
    redefined = keys.differences(code, in_memory)
    require(
        trusted or not redefined,
        f"{listing(redefined)} has changed since the run {run.folder}; define it as it was, or add trust=true.",
    )
    ours = {f"esabench/{file}": shipped.state_of(file) for file in shipped.counted_files()}
    late = run.record.late_code
    edited = [file for file in late if Path(file).is_file() and content_hash(Path(file)) != late[file]]
    changed = redefined + keys.differences(code, ours) + edited
    if changed:
        warn(f"{listing(changed)} has changed since the run {run.folder}, so its alarms may differ.")
    return kept


def recomputed(run: StoredRun, config: Config, with_model: bool, trusted: bool) -> tuple[np.ndarray, Model]:
    """Return a run's scores, computed again, and its model, which is sure to be fitted only `with_model`.

    Refuse if the code or the data has changed since the run.
    """
    what = "model" if with_model else "scores"
    require(
        "model" in config["detector"], f"The run {run.folder} holds alarms that were made elsewhere, and no {what}."
    )
    require(
        not any("object" in config["detector"][role] for role in ROLES),
        f"The run {run.folder} was of an object, and has not kept its {what}; run it again with keep_model=true.",
    )
    require_importable(run, config, trusted)
    dataset_of(run, config)
    job = Job(config)
    changed = keys.differences(run.record.code or {}, job.identity.detector_code) or ["its code"]
    require(
        run.record.key in job.store.run_keys() and is_unchanged(run.record.late_code),
        f"{listing(changed)} has changed since the run {run.folder}, which has not kept its {what}; "
        "run the detector again, or use `esabench rerun`.",
    )
    note(f"The run has not kept its {what}, so {job.name} is computed again, as far as it is not cached.")
    with devices.claim(job.device) as device, watching(job.identity.own_files, job.identity.executes_text) as late:
        if job.refitting:
            detector, detection, scores = detect_with_refits(job, device, late, with_model)
        else:
            detector = job.detector_on(device)
            cache, (train, test) = job.store.cached_stages(detector, late), job.dataset.load_telemetry()
            detection, scores = CachedDetection(detector, train, test, cache, keep_model=with_model).run()
    require(
        same_alarms(detection.alarms, run.alarms()),
        f"{job.name} does not repeat the alarms of the run {run.folder}; run it again with force=true keep_model=true.",
    )
    if run.record.scores is not None and not scores_match_run(run, scores.values):
        warn(f"{job.name} gives the run's alarms again, but not exactly its scores.")
    return scores.values, detector.model


def same_alarms(one: Alarms, other: Alarms) -> bool:
    def spans(alarms: Alarms) -> dict[str | None, tuple[bytes, bytes]]:
        return {name: (own.starts.tobytes(), own.ends.tobytes()) for name, own in alarms.by_channel.items() if len(own)}

    return spans(one) == spans(other)
