"""Saying why a detector that has run before is computed again."""

from pathlib import Path

from esabench.errors import listing
from esabench.files import slug
from esabench.identity.keys import differences
from esabench.identity.sources import content_hash
from esabench.pipeline.job import Job
from esabench.store import earlier_keys
from esabench.store.runs import last_request, latest_run_of


def why_again(job: Job) -> str | None:
    """Return what has changed since the detector last ran here. None if it never has, or if only settings differ."""
    if job.forced_by:
        return "force=true"
    earlier = latest_run_of(job.folder.parent, slug(job.name), job.name)
    if earlier is None or job.objects:
        return None
    record, old = earlier.record, last_request(earlier).code
    if old is None:
        if earlier_keys.has_same_libraries(record.versions, job.code):
            return None if job.earlier_key else "its earlier runs did not record all of its code and settings"
        old = record.versions

    old = old | record.metric_code
    new = job.code | job.metric_code | {file: content_hash(Path(file)) for file in record.late_code}
    changes = []
    for name in differences(old, new):
        is_library = not name.endswith(".py") and "." in new[name]
        changes.append(f"{name} went from {old[name]} to {new[name]}" if is_library else f"{name} has changed")
    if record.fingerprint != job.dataset.mission.fingerprint:
        changes.append("the mission's files have changed")
    if not changes and record.key == job.key and not earlier.ok:
        changes.append(f"last time it ended as {record.status}")
    if not changes and record.key == job.key and job.keeps_model and not earlier.keeps_model:
        changes.append("its run did not keep the model")
    return listing(changes, 4) or None
