"""How esabench's own code enters a key.

shipped.json lists each file that results depend on, with its hash and its revision. Keys hold the revision, and
scripts/seal raises it only when a change to the file changes results. If a file does not have the listed hash, the user
has edited it, and keys hold its hash instead.
"""

import time
from functools import cache
from pathlib import Path

import esabench
from esabench.errors import EsabenchError
from esabench.files import read_json
from esabench.identity.sources import IMPORTED_BY_SHIPPED, PACKAGE, content_hash

LIST = Path(__file__).with_name("shipped.json")
FIRST_REVISION = "revision 1"
_read_list = cache(read_json)

# The files and folders of each stage. Those of a detector or a threshold are found from its imports instead.
DATA = (
    "data/counters.py",
    "data/resample.py",
    "data/telemetry.py",
    "data/mission/",
    "data/formats/",
    "dataset/corrections.py",
    "dataset/survey.py",
    "dataset/grids.py",
    "dataset/dataset.py",
)
ALARMS = (
    "intervals.py",
    "data/alarms.py",
    "plug_in_calls.py",
    "pipeline/off_grid.py",
    "pipeline/detector.py",
    "pipeline/cached_detection.py",
    "pipeline/refitting.py",
)
POST = ("post/",)
METRICS = ("metrics/", "intervals.py", "pipeline/evaluate.py", "dataset/row_labels.py")
_DETECTORS = ("detectors/", "thresholds/", "data/standardize.py")


@cache
def counted_files() -> list[str]:
    """Return the files that results depend on, as paths inside the package."""
    files = sorted(file.relative_to(PACKAGE).as_posix() for file in PACKAGE.rglob("*.py"))
    return [file for file in files if file.startswith((*DATA, *ALARMS, *POST, *METRICS, *_DETECTORS))]


@cache
def _counted_paths() -> list[Path]:
    return [PACKAGE / file for file in counted_files()]


@cache
def state_of(file: str) -> str:
    """Return `revision N` for a file as it was shipped, and `edited HASH` for any other."""
    listed, found = _read_list(LIST).get(file), content_hash(PACKAGE / file)
    if listed and listed["hash"] == found:
        return f"revision {listed['revision']}"
    return f"edited {found}"


class OutdatedProcessError(EsabenchError):
    """esabench's files have changed since this process imported them."""


def require_loaded_as_on_disk() -> None:
    """Raise if one of esabench's files was edited after it was imported, since the old code is still running."""
    now = time.time()
    for file in [*_counted_paths(), *IMPORTED_BY_SHIPPED]:
        if esabench.IMPORTED_AT < file.stat().st_mtime <= now:
            raise OutdatedProcessError(
                f"{file} has changed since this process imported esabench; run the command again, or restart Python."
            )
