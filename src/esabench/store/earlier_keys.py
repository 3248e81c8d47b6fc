"""The keys that esabench 0.1 gave to models and runs, so that what it stored is found and not computed again.

Those keys left things out. So they are offered only for a component of which they covered everything.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from esabench.config import components
from esabench.files import checksum, digest, slug
from esabench.identity import shipped
from esabench.identity.keys import Code, Identity, reach_of_part

_STAGE_VERSIONS = {"fit": 1, "score": 1, "threshold": 1, "post": 1, "evaluate": 1}


def model_name(data: str, model: Identity, scoring_settings: Sequence[str], title: str) -> str | None:
    """Return the name that the model's cache entry had, or None if that entry cannot be trusted."""
    if not _was_covered(model):
        return None
    for_fitting = {name: value for name, value in _described(model.settings).items() if name not in scoring_settings}
    return f"{slug(title)}-{digest(_STAGE_VERSIONS['fit'], data, for_fitting)}"


def run_key(
    data: str,
    scored: Sequence[str],
    detector: Mapping[str, Any],
    parts: Mapping[str, Identity],
    settings: Sequence[object],
    code: Code,
) -> str | None:
    """Return the key that the run had, or None if that run cannot be trusted."""
    if not _is_as_first_shipped(code) or not all(_was_covered(part) for part in parts.values()):
        return None
    if any(part.reach.own and "pandas" in part.reach.libraries for part in parts.values()):
        return None  # It may return a DataFrame of scores, whose columns that release took by position.
    described = dict(detector) | {role: _described(part.settings) for role, part in parts.items()}
    return digest(_STAGE_VERSIONS, data, scored, described, *settings)


def has_same_libraries(recorded: Mapping[str, str], code: Code) -> bool:
    """Return whether a run's record names the versions that are installed now. A cache entry recorded none."""
    return all(code[name].partition(" ")[0] == version for name, version in recorded.items() if name in code)


def _is_as_first_shipped(code: Code) -> bool:
    return all(state == shipped.FIRST_REVISION for name, state in code.items() if name.startswith("esabench/"))


def _was_covered(identity: Identity) -> bool:
    """The checksums of a plug-in's files stood under the name `source`, and hid any setting of that name."""
    hides_a_setting = any("source" in part for part in components.components_in(identity.settings))
    return _is_as_first_shipped(identity.code) and not identity.reach.may_load_more and not hides_a_setting


def _described(config: Any) -> Any:
    if isinstance(config, list):
        return [_described(item) for item in config]
    if not isinstance(config, Mapping):
        return config
    described = {name: _described(value) for name, value in config.items()}
    if "_target_" in config:
        files = set(reach_of_part(config).own.values())
        if files:
            described["source"] = sorted(checksum(file) for file in files)
    return described
