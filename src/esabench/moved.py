"""The modules of earlier releases that have moved, which programs and pickles may still name."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "data.archive": "data.mission.archive",
    "data.catalog": "data.mission.catalog",
    "data.download": "data.mission.download",
    "data.kaggle": "data.formats.kaggle",
    "data.official": "data.formats.official",
    "data.outputs": "data.formats.outputs",
    "data.pickles": "data.mission.pickles",
    "data.samples": "data.mission.samples",
    "data.spreadsheet": "data.formats.spreadsheet",
    "data.tables": "data.formats.tables",
    "data.times": "data.formats.times",
    "detectors.steps": "detectors.nn.steps",
    "detectors.training": "detectors.nn.training",
    "detectors.windows": "detectors.nn.windows",
    "pipeline.benchmark": "experiments.benchmark",
    "pipeline.components": "config.components",
    "pipeline.config": "config.composing",
    "pipeline.detection": "pipeline.calls",
    "pipeline.execute": "pipeline.saving",
    "pipeline.devices": "pipeline.resources.devices",
    "pipeline.evaluation": "pipeline.evaluate",
    "pipeline.forecast": "experiments.forecast",
    "pipeline.launch": "experiments.launch",
    "pipeline.meter": "pipeline.resources.meter",
    "pipeline.overrides": "config.overrides",
    "pipeline.records": "store.records",
    "pipeline.runs": "store.runs",
    "pipeline.search": "experiments.search",
    "pipeline.settings": "config.settings",
    "pipeline.sources": "config.sources",
    "pipeline.store": "store.cache",
    "pipeline.tuning": "experiments.tuning",
    "pipeline.validation": "experiments.validation",
    "pipeline.worker": "experiments.worker",
    "report.comparison": "report.tables.comparison",
    "report.contents": "report.tables.contents",
    "report.details": "report.tables.details",
    "report.formats": "report.tables.formats",
    "report.frame": "report.tables.frame",
    "report.official_results": "report.tables.official_results",
    "report.other_metrics": "report.tables.other_metrics",
    "report.paper_style": "report.tables.paper_style",
    "report.published": "report.tables.published",
    "report.rankings": "report.tables.rankings",
    "report.sheet": "report.tables.sheet",
    "report.single": "report.tables.single",
    "report.standings": "ranking.standings",
    "report.trials": "report.tables.trials",
}


class MovedModules:
    """An entry for sys.meta_path, by which importing an old name gives the module that has the new one."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name.startswith("esabench.") and name.removeprefix("esabench.") in MOVED:
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Python's own empty module serves until it is replaced."""

    def exec_module(self, module: ModuleType) -> None:
        new_name = MOVED[module.__name__.removeprefix("esabench.")]
        sys.modules[module.__name__] = importlib.import_module(f"esabench.{new_name}")
