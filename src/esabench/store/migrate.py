"""What earlier releases stored, in today's form. No other module knows their formats or their keys."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from esabench.config.components import SERIES_MODEL, components_in, reach_of_part
from esabench.files import checksum, digest
from esabench.identity.job import JobCode, JobKeys
from esabench.identity.key_fields import key_text
from esabench.identity.keys import Code, Identity
from esabench.identity.shipped import FIRST_REVISION
from esabench.intervals import Intervals
from esabench.locks import locked
from esabench.store.cache import Store
from esabench.store.record import FORMAT, RunRecord
from esabench.store.sealing import read_sealed

_DYNAMIC_UNDERSTATED_BY = 2100 - 70  # The dynamic threshold reads 2100 rows ahead, but 0.1 recorded 70.
_ADAPTERS = ("esabench.detectors.outlier_model.", "esabench.detectors.timeeval.")
_STAGE_VERSIONS = {"fit": 1, "score": 1, "threshold": 1, "post": 1, "evaluate": 1}  # Part of the keys of 0.1.


def upgrade_record(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Return the content of the run.json in `folder` as the present format has it. No file is changed."""
    if stored["format"] > 1:
        return stored
    record = {"code": None, "metric_code": {}, **stored, "format": FORMAT}
    if record["status"] == "ok" and "nominal_seconds" not in record:
        blocks = pd.read_parquet(folder / "blocks.parquet")
        record |= {name: float(blocks[name].sum()) for name in ("nominal_seconds", "alarmed_nominal_seconds")}
    look_ahead = record.get("look_ahead", {"rows": None, "post_seconds": record.get("post_delay_seconds", 0.0)})
    if record.get("device"):  # A detector ran.
        detector = yaml.load((folder / "config.yaml").read_bytes(), yaml.CSafeLoader)["detector"]
        if all(map(_is_built_in, _targets_in(detector))):
            record["learns_from_labels"] = False  # No built-in of those releases did.
        if look_ahead["rows"] is not None:
            look_ahead = look_ahead | {"rows": _corrected_look_ahead(look_ahead["rows"], detector, record["code"])}
    return record | {"look_ahead": look_ahead}


def _corrected_look_ahead(declared: int, detector: Mapping[str, Any], code: Mapping[str, str]) -> int | None:
    """Return the rows that a run of 0.1 read ahead. Only unedited built-ins are believed; others give None."""
    targets = list(_targets_in(detector))
    is_edited = any(state.startswith("edited") for state in code.values())
    if is_edited or not all(map(_is_built_in, targets)):
        return None
    return declared + _DYNAMIC_UNDERSTATED_BY * any(target.endswith(".Dynamic") for target in targets)


def _is_built_in(target: str) -> bool:
    return target.startswith("esabench.") and not target.startswith(_ADAPTERS)


def _targets_in(detector: Mapping[str, Any]) -> Iterator[str]:
    """Yield the class paths of a detector's model and threshold, and of those of its members."""
    for role in ("model", "threshold"):
        yield str(detector[role].get("_target_") or detector[role].get("object"))
    for member in detector["model"].get("members") or []:
        yield from _targets_in(member) if isinstance(member, Mapping) and "model" in member else ["unknown"]


def upgrade_kept_detector(description: dict[str, Any]) -> dict[str, Any]:
    """Return the content of a kept detector's detector.json as the present format has it."""
    return description | {"preparation": {"counters": {}} | description["preparation"]}


def upgrade_kept_model(model: Any) -> Any:
    """Return a kept model with today's attributes. A `recommended` that holds no design had these 14 statistics."""
    if type(model).__module__ != "esabench.detectors.recommended.model" or hasattr(model, "_design"):
        return model
    from esabench.detectors.recommended.design import Design, Statistic

    statistics = (
        Statistic("limits", "value", 1, least_width=0.05),
        Statistic("limits", "median", 64, least_width=0.05),
        *(Statistic("variation", "step", window, least_width=0.05) for window in (1, 64, 128)),
        Statistic("variation", "direction", 128, least_width=0.05),
        Statistic("flat", "moving", 128, least_width=0.05),
        Statistic("flat", "unchanged", 1, two_sided=False, least_width=1 / 32, delay=512),
        *(Statistic("forecast", "error", window, two_sided=window == 64, least_width=0.05) for window in (4, 64, 128)),
        *(Statistic("novelty", "distance", window, False, least_width=0.2, weight=1 / 3) for window in (4, 16, 64)),
    )
    model._design, model._relations = Design(statistics, evidence=1.5, evidence_lasts=64, episode=256), []
    return model


def upgrade_fit_notes(notes: dict[str, Any]) -> dict[str, Any]:
    """Return the content of a cached model's notes.json as the present format has it."""
    return {"id": "stored by 0.1", "history": []} | notes


def upgrade_view(view: dict[str, Any]) -> dict[str, Any]:
    """Return a row of a run's views.parquet in the present format.

    0.2 stored no levels of the dynamic threshold, and 0.1 stored labels and alarms only by bucket.
    """
    view = dict.fromkeys(["score_channel", "upper_level", "lower_level"]) | view
    if "alarms" in view:
        return view
    times = np.asarray(view["times"], "datetime64[ns]").astype(np.int64)

    def spans(is_marked: np.ndarray, *code: int) -> list[list[int]]:
        runs = Intervals.from_flags(is_marked)
        return [[times[first], times[stop], *code] for first, stop in zip(runs.starts, runs.ends)]

    labels = [[row for code in np.unique(own[own > 0]) for row in spans(own == code, code)] for own in view["code"]]
    added = {"level": None, "level_is_subtracted": False, "by_grid": False}
    return added | view | {"labels": labels, "alarms": spans(view["alarmed"] > 0)}


def edge_rule_of(config: Mapping[str, Any]) -> str:
    """Return a stored run's `edge_events`. Runs that name no rule had the official one."""
    return str(config.get("edge_events") or "drop")


def adopt_model(cache: Store, name: str, data_key: str, model: Identity, scoring_settings: Sequence[str]) -> None:
    """If 0.1 cached this model, or a checkpoint of it, rename that to the model's present entry `name`."""
    entry = cache.path("models", name)
    if entry.exists() or not _old_key_covers(model):
        return
    for_fitting = {key: value for key, value in _with_sources(model.settings).items() if key not in scoring_settings}
    old_name = f"{name.rpartition('-')[0]}-{digest(_STAGE_VERSIONS['fit'], data_key, for_fitting)}"
    for stage, suffix in (("models", ""), ("checkpoints", ".pt")):
        old = cache.path(stage, old_name + suffix)
        if old.exists():
            with locked(entry):
                if old.exists() and not entry.exists():  # Another process may have come first.
                    old.rename(cache.path(stage, name + suffix))


def adopt_study(journals_by_run_key: Iterator[Path]) -> None:
    """If 0.1 stored a study under an earlier key, rename it. The journal of the job's present run key comes first."""
    file, *earlier = (journal.with_suffix(".json") for journal in journals_by_run_key)
    for old in earlier:
        if old.exists() and not file.exists():
            old.rename(file)


def json_studies(folder: Path) -> list[Path]:
    """Return the name that each study of format 1 will have as a journal."""
    return [file.with_suffix(".journal") for file in folder.glob("*.json") if not file.name.startswith(".")]


def upgrade_study(journal: Path) -> tuple[dict[str, Any], list[dict[str, Any]]] | None:
    """Return the attributes and the trials of a study that has only a JSON file of format 1, or None without one.

    A trial has its `params`, its `value`, which is None if it failed, and its `user_attrs`.
    """
    stored = read_sealed(journal.with_suffix(".json"), 1)
    if stored is None:
        return None
    trials = [
        {"params": trial.pop("values"), "value": trial["metrics"].get("event_f"), "user_attrs": trial}
        for trial in stored["trials"]
    ]
    attributes = {name: stored[name] for name in ("detector", "space", "seed")}
    return attributes | {"rank_by": None, "tie_decimals": 3, "where": "its validation data"}, trials


def drop_json_study(journal: Path) -> None:
    """Delete the file of format 1 that a journal has replaced."""
    journal.with_suffix(".json").unlink(missing_ok=True)


def former_run_keys(keys: JobKeys, has_training_labels: bool) -> list[str]:
    """Return the key under which 0.1 stored a job's run, unless that release would have given another result."""
    code, parts = keys.code, keys.code.parts.values()
    uses_newer_settings = code.metrics or keys.edge_rules or keys.post.lead or keys.refitting
    # A plug-in may return a DataFrame of scores, whose columns 0.1 took by position.
    uses_pandas = any(part.reach.own and "pandas" in part.reach.libraries for part in parts)
    if uses_newer_settings or uses_pandas or _had_share_of_zero(keys.detector, has_training_labels):
        return []
    if not _is_as_first_shipped(code.all_code) or not all(map(_old_key_covers, parts)):
        return []
    detector = dict(keys.detector) | {role: _with_sources(part.settings) for role, part in code.parts.items()}
    settings = key_text("PostProcessing", keys.post), key_text("EvaluationSettings", keys.evaluation)
    return [digest(_STAGE_VERSIONS, keys.data_key, keys.scored_channels, detector, *settings)]


def why_not_reused(run_keys: Sequence[str]) -> str | None:
    """Return why a job cannot use runs of 0.1, given `JobStore.run_keys`. None if it can."""
    return None if len(run_keys) > 1 else "its earlier runs did not record all of its code and settings"


def has_same_libraries(record: RunRecord, code: JobCode) -> bool:
    """Return False for a run of 0.1 that names other versions than are installed. Later keys hold the versions."""
    installed = {name: state.partition(" ")[0] for name, state in code.detector_code.items()}
    return record.code is not None or all(installed.get(name, old) == old for name, old in record.versions.items())


def unrecorded_differences(
    record: RunRecord, detector: Mapping[str, Any], has_training_labels: bool
) -> Iterator[tuple[str, object, object]]:
    """Yield what a rerun does differently from a run of 0.1: the subject, its state then, and its state now."""
    if record.code is None:
        yield "the code", "not recorded by esabench 0.1", "as it is installed"
        if _had_share_of_zero(detector, has_training_labels):
            yield "the contamination without training labels", 0, "its default"


def _had_share_of_zero(detector: Mapping[str, Any], has_training_labels: bool) -> bool:
    """Return whether the threshold is a contamination with neither a share nor labels. 0.1 took its share as 0."""
    threshold = detector["threshold"]
    has_share = threshold.get("share") is not None or threshold.get("unlabelled_share") is not None
    return str(threshold["_target_"]).endswith(".Contamination") and not has_share and not has_training_labels


def _is_as_first_shipped(code: Code) -> bool:
    return all(state == FIRST_REVISION for name, state in code.items() if name.startswith("esabench/"))


def _old_key_covers(component: Identity) -> bool:
    """Return whether 0.1's key held all of a component. It missed code loaded late, and settings named `source`."""
    has_source_setting = any("source" in part for part in components_in(component.settings))
    return _is_as_first_shipped(component.code) and not component.reach.loading_calls and not has_source_setting


def _with_sources(config: Any) -> Any:
    """Return a config as 0.1 hashed it, with the checksums of each plug-in's files under `source`."""
    if isinstance(config, list):
        return [_with_sources(item) for item in config]
    if not isinstance(config, Mapping) or config.get("_target_") == SERIES_MODEL:
        return config
    hashed = {name: _with_sources(value) for name, value in config.items()}
    files = set(reach_of_part(config).own.values()) if "_target_" in config else None
    return hashed | {"source": sorted(map(checksum, files))} if files else hashed
