"""The folders that plug-ins are imported from. A notebook keeps those of all its calls on sys.path."""

import importlib
import sys
from collections.abc import Iterable
from pathlib import Path

from esabench.errors import require
from esabench.identity.sources import content_hash, reach_of

_added: set[str] = set()


def make_importable(folders: Iterable[Path]) -> None:
    new = [str(folder) for folder in folders if str(folder) not in sys.path]
    sys.path += new
    _added.update(new)
    importlib.invalidate_caches()


def require_own_plug_ins(config: object, folders: Iterable[Path]) -> None:
    """Refuse a config whose code Python would take from an earlier call's folder, and not from these `folders`."""
    earlier = _added.intersection(sys.path) - set(map(str, folders))
    if not earlier:
        return
    from esabench.config.components import components_in, is_built_in  # It imports numba, which takes a while.

    targets = [str(part["_target_"]) for part in components_in(config)]
    modules = [target.rpartition(".")[0] for target in targets if not is_built_in(target)]
    imported = reach_of(modules).own
    for module, meant in reach_of(modules, [path for path in sys.path if path not in earlier]).own.items():
        found = imported.get(module, meant)
        require(
            content_hash(found) == content_hash(meant),
            f"{meant} is hidden by {found}, whose folder an earlier call used; rename one, or restart Python.",
        )
