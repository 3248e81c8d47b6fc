"""The identity of a component, and the keys of cache entries and studies. The keys of runs are in job.py.

A component's identity is its settings at every depth, with the seed as each part received it, and its code: the
user's own files, esabench's files, and the versions of the libraries that those import.
"""

import hashlib
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from esabench.data.alarms import Alarms
from esabench.files import digest, slug
from esabench.identity import shipped
from esabench.identity.key_fields import key_text
from esabench.identity.objects import describe
from esabench.identity.sources import PACKAGE, Reach, content_hash, reach_of

Code = dict[str, str]
"""The state of each piece of code by its name: a hash for `mine.py`, a version for `numpy`, and a revision for
`esabench/detectors/hbos.py`."""

_GRID_FORMAT = 1


@dataclass(frozen=True)
class Identity:
    """The settings and the code of a model, a threshold, a metric or a reader."""

    settings: Any
    code: Code = field(default_factory=dict)
    seed: int | None = None
    """The seed that the component received. None if it takes none, or has its default one."""
    reach: Reach = field(default_factory=Reach)
    defining_modules: tuple[str, ...] = ()
    """The modules that define an object's classes. Their files are saved with the run, but are in no key."""

    @property
    def own_files(self) -> dict[Path, str]:
        """The hash of each of the user's files."""
        return {file: self.code[_file_name(module, file)] for module, file in self.reach.own.items()}

    @property
    def source_files(self) -> dict[str, Path]:
        """The user's files that the component uses, by their paths from the top of their packages."""
        return _own_files_by_name(self.reach) | _own_files_by_name(reach_of(self.defining_modules))

    @property
    def content(self) -> list[Any]:
        """The settings and the code, as they go into a key."""
        return [self.settings, _without_first_revisions(self.code)]

    @property
    def content_without_libraries(self) -> list[Any]:
        settings, code = self.content
        return [settings, {name: state for name, state in code.items() if name not in self.reach.libraries}]


def identity_of_object(component: object) -> Identity:
    """Return the identity of a Python object. It may miss a change, so it is never used to look up the cache."""
    description = describe(component)
    reach = reach_of(description.modules)
    code = code_of(reach) | description.in_memory
    return Identity(description.settings, code, description.seed, reach, tuple(description.defining_modules))


def code_of(reach: Reach) -> Code:
    """Return the state of each file and library that a component imports."""
    return own_code(reach) | _shipped_code(sorted(reach.shipped)) | reach.libraries


def own_code(reach: Reach) -> Code:
    """Return the hash of each of the user's files, by its name."""
    return {name: content_hash(file) for name, file in _own_files_by_name(reach).items()}


def _own_files_by_name(reach: Reach) -> dict[str, Path]:
    return {_file_name(module, file): file for module, file in reach.own.items()}


def _file_name(module: str, file: Path) -> str:
    """Return a file's path from the top of its package, which stays the same when its folder is moved."""
    depth = module.count(".") + (2 if file.stem == "__init__" else 1)
    return "/".join(file.parts[-depth:])


def _shipped_code(files: Iterable[str]) -> Code:
    return {f"esabench/{file}": shipped.state_of(file) for file in files}


def stage_code(stage: tuple[str, ...]) -> Code:
    """Return the state of each file of a stage: shipped.DATA, ALARMS, POST or METRICS."""
    return _shipped_code(file for file in shipped.counted_files() if file.startswith(stage))


def _without_first_revisions(code: Code) -> Code:
    """Drop esabench's files that are in their first revision, so that splitting or adding files changes no key."""
    return {name: state for name, state in code.items() if state != shipped.FIRST_REVISION}


def key_with_code(*parts: Any, code: Code) -> str:
    """Return one key for some JSON values and the code that uses them."""
    changed = _without_first_revisions(code)
    return digest(*parts, changed) if changed else digest(*parts)


def differences(old: Code, new: Code) -> list[str]:
    """Return the files and libraries that `old` and `new` both list, but in different states."""
    return [name for name in new if name in old and old[name] != new[name]]


def survey_key(fingerprint: str, settings: Sequence[object]) -> str:
    """Return the key of a mission's survey, from the settings that the survey depends on."""
    return key_with_code(_GRID_FORMAT, fingerprint, settings, code=stage_code(shipped.DATA))


def corrected_fingerprint(fingerprint: str, changes: Mapping[str, object]) -> str:
    """Return a mission's fingerprint combined with the corrections to its channels, if there are any."""
    return digest(fingerprint, changes) if changes else fingerprint


def causal_fingerprint(fingerprint: str) -> str:
    """Return a mission's fingerprint under the causal rules, by which training and test share no row."""
    return digest(fingerprint, "no shared row")


def column_name(fingerprint: str, resampling: Any, column: str) -> str:
    """Return the name of a resampled column's cache entry. It does not depend on the other columns."""
    settings = key_text("Resampling", resampling, monotonic=(column,) if column in resampling.monotonic else ())
    return f"{slug(column)}-{key_with_code(_GRID_FORMAT, fingerprint, settings, column, code=stage_code(shipped.DATA))}"


def data_key(
    fingerprint: str, resampling: object, split: object, channels: Sequence[str], telecommands: Sequence[str]
) -> str:
    """Return the key of everything that a detector sees."""
    settings = key_text("Resampling", resampling), key_text("Split", split)
    return key_with_code(_GRID_FORMAT, fingerprint, *settings, (channels, telecommands), code=stage_code(shipped.DATA))


def without_held_out(data: str, share: float) -> str:
    """Return the data key for a model whose threshold holds out the last `share` of the training rows."""
    return digest(data, "held out", share) if share else data


@dataclass(frozen=True)
class StageNames:
    """The names of a job's cache entries. Each ends in the key of all that the entry depends on."""

    model: str
    scores: str
    training_scores: str
    alarms: str


def stage_names(
    data: str, model: Identity, threshold: Identity, scoring_settings: Sequence[str], titles: tuple[str, str]
) -> StageNames:
    """Return a job's entry names. `titles` are the class names of the model and the threshold, used as prefixes."""
    for_fitting = {name: value for name, value in model.settings.items() if name not in scoring_settings}
    model_key = digest(data, replace(model, settings=for_fitting).content)
    scores_key = digest(data, model.content)
    alarms_key = key_with_code(scores_key, threshold.content, code=stage_code(shipped.ALARMS))
    model_title, threshold_title = map(slug, titles)
    return StageNames(
        f"{model_title}-{model_key}",
        f"{model_title}-{scores_key}",
        f"{model_title}-{scores_key}-training",
        f"{threshold_title}-{alarms_key}",
    )


def refit_data_key(data: str, fitted: slice) -> str:
    """Return the data key for a refit on these rows of the whole grid."""
    return digest(data, "refit", fitted.start, fitted.stop)


def on_test_rows(names: StageNames, rows: slice) -> StageNames:
    """Return the entry names for a fit that scores only these test rows. The model's entry does not depend on them."""
    scores, alarms = (
        f"{name.rpartition('-')[0]}-{digest(name, rows.start, rows.stop)}" for name in (names.scores, names.alarms)
    )
    return replace(names, scores=scores, alarms=alarms)


def output_key(alarms: Alarms, scores: np.ndarray | None) -> str:
    """Return a hash of alarms and scores. It tells apart runs of Python objects, which may share a key."""
    arrays = [ends for own in alarms.by_channel.values() for ends in (own.starts, own.ends)]
    if scores is not None:
        arrays.append(scores.ravel("K"))
    hashes = [hashlib.sha256(np.ascontiguousarray(array).data).hexdigest() for array in arrays]
    return digest(list(alarms.by_channel), hashes)


def scores_checksum(scores: np.ndarray) -> int:
    """Return the checksum that a run records of its scores."""
    return zlib.crc32(scores.ravel("K").data)


def study_key(run: str, space: Mapping[str, object], seed: int, *unusual: object) -> str:
    """Return a study's key. `run` is the untuned detector's run key, and `seed` the search's.

    `unusual` holds the detector's seeds and the search's other options, each of which is empty by default.
    """
    return digest(run, space, seed, *filter(None, unusual))


def collection_key(reader: Identity, stamp: object) -> str:
    """Return a key that changes whenever a collection's series may have to be read again.

    Any change under esabench/data/ changes it. That costs little: a series that reads the same keeps its results.
    """
    ours = [content_hash(file) for file in sorted((PACKAGE / "data").rglob("*.py"))]
    return digest(reader.content, stamp, ours)
