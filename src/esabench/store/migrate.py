"""What earlier releases stored, in today's form."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from esabench.store.record import FORMAT

_DYNAMIC_UNDERSTATED_BY = 2100 - 70
_ADAPTERS = ("esabench.detectors.outlier_model.", "esabench.detectors.timeeval.")


def upgrade_record(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Return the content of the run.json in `folder` as the present format has it. No file is changed."""
    if stored["format"] == FORMAT:
        return stored
    record = {"code": None, "metric_code": {}, **stored, "format": FORMAT}
    if record["status"] == "ok" and "nominal_seconds" not in record:
        blocks = pd.read_parquet(folder / "blocks.parquet")
        record |= {name: float(blocks[name].sum()) for name in ("nominal_seconds", "alarmed_nominal_seconds")}
    look_ahead = record.get("look_ahead", {"rows": None, "post_seconds": record.get("post_delay_seconds", 0.0)})
    if look_ahead["rows"] is not None:
        detector = yaml.load((folder / "config.yaml").read_bytes(), yaml.CSafeLoader)["detector"]
        look_ahead = look_ahead | {"rows": _credible_rows(look_ahead["rows"], detector, record["code"])}
    return record | {"look_ahead": look_ahead}


def _credible_rows(declared: int, detector: Mapping[str, Any], code: Mapping[str, str]) -> int | None:
    """Return the look-ahead of a run that was not probed. Only that of esabench's own, unedited code is known."""
    targets = list(_targets_in(detector))
    is_edited = any(state.startswith("edited") for state in code.values())
    if is_edited or not all(name.startswith("esabench.") and not name.startswith(_ADAPTERS) for name in targets):
        return None
    return declared + _DYNAMIC_UNDERSTATED_BY * any(target.endswith(".Dynamic") for target in targets)


def _targets_in(detector: Mapping[str, Any]) -> Iterator[str]:
    """Yield the class paths of a detector's model and threshold, and of those of its members."""
    for role in ("model", "threshold"):
        yield str(detector[role].get("_target_") or detector[role].get("object"))
    for member in detector["model"].get("members") or []:
        yield from _targets_in(member) if isinstance(member, Mapping) and "model" in member else ["unknown"]
