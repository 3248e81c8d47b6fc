"""What a result belongs to. Every key is made here.

A component's identity is its settings at every depth, with the seed as each part received it, and its code: the
user's own files, esabench's files, and the versions of the libraries that those import.
"""

import hashlib
import sys
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from esabench.config import components
from esabench.config.settings import Resampling, Split
from esabench.data.alarms import Alarms
from esabench.data.resample import Grid
from esabench.errors import EsabenchError
from esabench.files import digest, slug
from esabench.identity import shipped
from esabench.identity.objects import describe
from esabench.identity.sources import PACKAGE, Reach, content_hash, reach_of

Code = dict[str, str]
"""The state of each piece of code by its name: a hash for `mine.py`, a version for `numpy`, and a revision for
`esabench/detectors/hbos.py`."""

_LAYOUT = 1  # Of a cached grid's files.


@dataclass(frozen=True)
class Identity:
    settings: Any
    code: Code = field(default_factory=dict)
    seed: int | None = None
    """The seed, if it makes a difference to the component."""
    reach: Reach = field(default_factory=Reach)
    homes: tuple[str, ...] = ()
    """The modules that define an object's classes. Their files do not count, since the object is as it was loaded."""

    @property
    def own_files(self) -> dict[Path, str]:
        """The hash of each of the user's files."""
        return {file: self.code[_file_name(module, file)] for module, file in self.reach.own.items()}

    @property
    def source_files(self) -> dict[str, Path]:
        """The user's files behind it, by their paths from the top of their packages."""
        return _own_files_by_name(self.reach) | _own_files_by_name(reach_of(self.homes))

    @property
    def content(self) -> list[Any]:
        """What goes into a key."""
        return [self.settings, _beyond_first_revision(self.code)]


def of_config(config: Any, seed: int | None) -> Identity:
    """Return the identity of the component that a config builds."""
    reach = Reach()
    for part in components.components_in(config):
        reach.add(reach_of_part(part))
    settings = components.as_received(config, seed)
    if settings != components.as_received(config, None):
        seed = seed if any(part.get("seed") == seed for part in components.components_in(settings)) else None
    else:
        seed = settings.get("seed") if components.is_component(settings) else None
    return Identity(settings, _code(reach), seed, reach)


def reach_of_part(part: Mapping[str, Any]) -> Reach:
    """Return the code behind one `_target_`, with the files of the program that a `command` names."""
    target = str(part["_target_"])
    named = defined_in = target.rpartition(".")[0]
    # Importing a built-in detector may import torch, which takes longer than finding a hundred finished runs.
    if not (components.is_built_in(target) and PACKAGE.parent.joinpath(f"{named.replace('.', '/')}.py").is_file()):
        defined_in = getattr(components.locate(target), "__module__", None) or ""
    if not components.is_built_in(target) and getattr(sys.modules.get(named), "__spec__", None) is None:
        raise EsabenchError(f"{target} has no source file; pass the object itself to esabench.run().")
    reach = reach_of([defined_in] if components.is_built_in(target) else [named, defined_in])
    command = part.get("command")
    for word in command if isinstance(command, list) else []:
        with suppress(OSError):  # A word may be too long for a path.
            file = Path(str(word)).absolute()
            if file.is_file():
                reach.own[file.stem] = file
                reach.add(reach_of([file.stem], [str(file.parent)]))
    return reach


def of_object(component: object) -> Identity:
    """Return the identity of a component that exists already. It serves the ranking; no cache can rely on it."""
    description = describe(component)
    reach = reach_of(description.modules)
    return Identity(
        description.settings, _code(reach) | description.in_memory, description.seed, reach, tuple(description.homes)
    )


def _code(reach: Reach) -> Code:
    return own_code(reach) | _shipped_code(sorted(reach.shipped)) | reach.libraries


def own_code(reach: Reach) -> Code:
    """Return the hash of each of the user's files."""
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
    """Return the code of one of the stages that `shipped` names."""
    return _shipped_code(shipped.files_of(stage))


def _beyond_first_revision(code: Code) -> Code:
    """A file in its first revision adds nothing to a key, so that a release may split, rename or add files."""
    return {name: state for name, state in code.items() if state != shipped.FIRST_REVISION}


def _key(*parts: Any, code: Code) -> str:
    changed = _beyond_first_revision(code)
    return digest(*parts, changed) if changed else digest(*parts)


def differences(old: Code, new: Code) -> list[str]:
    """Return the names of the pieces that both use, and that are not the same in both."""
    return [name for name in new if name in old and old[name] != new[name]]


def survey_key(fingerprint: str, ways: Sequence[object]) -> str:
    """Return the key of a mission's survey. `ways` are the choices with which it was made."""
    return _key(_LAYOUT, fingerprint, ways, code=stage_code(shipped.DATA))


def corrected(fingerprint: str, changes: Mapping[str, object]) -> str:
    """Return a mission's fingerprint with what is done to each channel's values. With nothing, it is unchanged."""
    return digest(fingerprint, changes) if changes else fingerprint


def causal(fingerprint: str) -> str:
    """Return a mission's fingerprint under the causal rules, by which training and test share no row."""
    return digest(fingerprint, "no shared row")


def column_name(fingerprint: str, settings: Resampling, column: str) -> str:
    """Return the name of a resampled column's cache entry. It does not depend on the other columns."""
    own = replace(settings, monotonic=(column,) if column in settings.monotonic else ())
    return f"{slug(column)}-{_key(_LAYOUT, fingerprint, own, column, code=stage_code(shipped.DATA))}"


def data_key(
    fingerprint: str, settings: Resampling, split: Split, channels: Sequence[str], telecommands: Sequence[str]
) -> str:
    """Return the key of everything that a detector sees."""
    return _key(_LAYOUT, fingerprint, settings, split, (channels, telecommands), code=stage_code(shipped.DATA))


def without_held_out(data: str, share: float) -> str:
    """Return the key of the data of a model that is not fitted on the last share of the training rows."""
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
    """`titles` are the names of the model's and the threshold's class, for a person who looks into the cache."""
    for_fitting = {name: value for name, value in model.settings.items() if name not in scoring_settings}
    model_key = digest(data, replace(model, settings=for_fitting).content)
    scores_key = digest(data, model.content)
    alarms_key = _key(scores_key, threshold.content, code=stage_code(shipped.ALARMS))
    model_title, threshold_title = map(slug, titles)
    return StageNames(
        f"{model_title}-{model_key}",
        f"{model_title}-{scores_key}",
        f"{model_title}-{scores_key}-training",
        f"{threshold_title}-{alarms_key}",
    )


def run_key(data: str, parts: Sequence[Identity], settings: Sequence[object], code: Code) -> str:
    """Return a run's key, from its data's key, its components, its other settings and its other stages' code."""
    return _key(data, [part.content for part in parts], settings, code=code)


def comparable_key(
    fingerprint: str,
    settings: Resampling,
    grid: Grid,
    scored: Sequence[str],
    scoring: object,
    own_metrics: Mapping[str, Identity],
    edge_rules: Sequence[str] = (),
) -> str:
    """Return the key that runs must share to be ranked together: the same test rows, judged by the same code."""
    parts = [fingerprint, settings, grid, scored, scoring, *edge_rules]
    if own_metrics:
        parts.append({name: [metric.settings, _without_libraries(metric)] for name, metric in own_metrics.items()})
    return _key(*parts, code=stage_code(shipped.DATA) | stage_code(shipped.METRICS))


def _without_libraries(identity: Identity) -> Code:
    """An upgrade of NumPy computes runs again, but should not split a ranking in two."""
    code = _beyond_first_revision(identity.code)
    return {name: state for name, state in code.items() if name not in identity.reach.libraries}


def output_key(alarms: Alarms, scores: np.ndarray | None) -> str:
    """Return the key of what a detector put out. It tells apart runs whose difference nothing else shows."""
    arrays = [ends for own in alarms.by_channel.values() for ends in (own.starts, own.ends)]
    if scores is not None:
        arrays.append(scores.ravel("K"))
    hashes = [hashlib.sha256(np.ascontiguousarray(array).data).hexdigest() for array in arrays]
    return digest(list(alarms.by_channel), hashes)


def scores_checksum(scores: np.ndarray) -> int:
    """Return a number by which a run knows its scores again."""
    return zlib.crc32(scores.ravel("K").data)


def late_key(files: Mapping[str, str]) -> str:
    """Return the key of the files that a job loaded although no import statement names them."""
    return digest(files)


def study_key(run: str, space: Mapping[str, object], seed: int, seeds: Sequence[int] = ()) -> str:
    """Return a study's key, from that of the run with the detector's own settings. `seeds` are the detector's."""
    if seeds:
        return digest(run, space, seed, seeds)
    return digest(run, space, seed)


def series_key(path: str, collection: str, name: str) -> str:
    """Return the key of a series' place in the cache."""
    return digest(path, collection, name)


def collection_key(reader: Identity, stamp: object) -> str:
    """Return a key that changes whenever a collection's series may have to be read again.

    Reading is cheap, and a series that comes out the same keeps its results. So any change of our readers counts.
    """
    ours = [content_hash(file) for file in sorted((PACKAGE / "data").rglob("*.py"))]
    return digest(reader.content, stamp, ours)
