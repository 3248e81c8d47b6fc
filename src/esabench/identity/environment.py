"""The code of an estimator that another environment's Python runs. Finding it imports nothing over there."""

import json
import re
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from esabench.detectors.foreign.runners import own_folders, python_command
from esabench.errors import EsabenchError, require
from esabench.identity.sources import Reach, reach_of

_SURVEY = """
import sys
del sys.path[0]
import importlib.util, json, os
names, own = json.loads(sys.argv[1])
standard = os.path.dirname(os.__file__)
folders = [each for each in sys.path if each.endswith("-packages") or not each.startswith(standard)]
sys.path += own
specs = {name: importlib.util.find_spec(name) for name in names}
origins = {name: spec.origin if spec.has_location else None for name, spec in specs.items() if spec}
print(json.dumps([list(sys.version_info[:3]), folders, origins]))
"""
_OLDEST = [3, 8]
_METADATA = re.compile(r"([^-]+)-([^-]+).*\.(?:dist|egg)-info")
_INSTALLERS = {"pip", "setuptools", "wheel", "uv"}


def reach_in_environment(python: str, modules: Sequence[str]) -> Reach:
    """Return the versions of that Python and of all its packages, and the files of modules that no release installed.

    All packages count, since a library may use any that it finds. The environment is there for this one library.
    """
    names, own = ["numpy", *(module.partition(".")[0] for module in modules)], own_folders()
    command = [*python_command(python), "-c", _SURVEY, json.dumps([names, own])]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
        version, folders, origins = json.loads(done.stdout)
    except (OSError, subprocess.CalledProcessError, ValueError):
        raise EsabenchError(f"{python} does not answer as Python 3 does; check detector.model.python.") from None
    require(version >= _OLDEST, f"{python} is older than Python 3.8; make the environment with a newer one.")
    for name in names:
        require(name in origins, f"{python} has no module '{name}'; install it there, or check the _target_.")

    versions = {"python": ".".join(map(str, version))}
    for folder in folders:
        for found in (_METADATA.fullmatch(entry.name) for entry in sorted(Path(folder).glob("*-info"))):
            if found and found[1] not in _INSTALLERS:
                versions.setdefault(found[1].lower().replace("_", "-"), found[2])
    # An editable install may have a finder of its own, so that its folder is not on the path.
    files = [Path(origins[name]) for name in names[1:] if origins[name]]
    homes = [str(file.parents[1] if file.stem == "__init__" else file.parent) for file in files]
    reach = reach_of(modules, [*folders, *own, *homes])
    return replace(reach, libraries={f"{name} in {python}": found for name, found in versions.items()})
