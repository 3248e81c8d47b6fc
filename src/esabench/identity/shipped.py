"""esabench's own code as part of a key.

shipped.json lists each file that results depend on, with its hash and its revision. A release that changes a file
raises the revision only if results change, so any other upgrade keeps what is stored. A file that does not have the
listed hash was edited by the user, and counts by its text, as a plug-in does.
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

# The files, or folders, behind each stage that has no `_target_` from which to find them.
DATA = (
    "data/counters.py",
    "data/resample.py",
    "data/telemetry.py",
    "data/mission/archive.py",
    "data/mission/catalog.py",
    "data/mission/findings.py",
    "data/mission/label_columns.py",
    "data/mission/layout.py",
    "data/mission/samples.py",
    "data/mission/sheets.py",
    "data/mission/single_file.py",
    "data/mission/tags.py",
    "data/formats/calendars.py",
    "data/formats/containers.py",
    "data/formats/delimited.py",
    "data/formats/kaggle.py",
    "data/formats/names.py",
    "data/formats/numbers.py",
    "data/formats/tables.py",
    "data/formats/timed.py",
    "data/formats/times.py",
    "data/formats/units.py",
    "dataset/corrections.py",
    "dataset/survey.py",
    "dataset/grids.py",
    "dataset/dataset.py",
)
ALARMS = ("intervals.py", "data/alarms.py", "plug_in_calls.py", "pipeline/off_grid.py", "pipeline/detect.py")
POST = ("post/",)
METRICS = ("metrics/", "intervals.py", "pipeline/evaluate.py", "pipeline/grid_truth.py")
_DETECTORS = ("detectors/", "thresholds/", "data/standardize.py", "data/formats/official.py")


@cache
def counted_files() -> list[str]:
    """Return the files that results depend on, as paths inside the package."""
    files = sorted(file.relative_to(PACKAGE).as_posix() for file in PACKAGE.rglob("*.py"))
    return [file for file in files if file.startswith((*DATA, *ALARMS, *POST, *METRICS, *_DETECTORS))]


@cache
def _paths() -> list[Path]:
    return [PACKAGE / file for file in counted_files()]


@cache
def files_of(stage: tuple[str, ...]) -> list[str]:
    return [file for file in counted_files() if file.startswith(stage)]


@cache
def state_of(file: str) -> str:
    """Return `revision N` for a file as it was shipped, and `edited HASH` for any other."""
    listed, found = _listed().get(file), content_hash(PACKAGE / file)
    if listed and listed["hash"] == found:
        return f"revision {listed['revision']}"
    return f"edited {found}"


@cache
def _listed() -> dict[str, dict[str, str | int]]:
    return dict(read_json(LIST))


class OutdatedProcessError(EsabenchError):
    """This process runs an older esabench than is on disk."""


def require_loaded_as_on_disk() -> None:
    """Refuse to go on after one of esabench's files was edited, since Python still runs the text that it imported."""
    now = time.time()
    for file in [*_paths(), *IMPORTED_BY_SHIPPED]:
        if esabench.IMPORTED_AT < file.stat().st_mtime <= now:
            raise OutdatedProcessError(
                f"{file} has changed since this process imported esabench; run the command again, or restart Python."
            )
