"""`esabench list`."""

from pathlib import Path

from esabench.config.composing import Configs
from esabench.errors import require_known
from esabench.report.tables.formats import show
from esabench.report.tables.published import published, published_ranking
from esabench.report.tables.table import text_table

_GROUPS = {
    "detectors": "detector",
    "thresholds": "threshold",
    "missions": "mission",
    "experiments": "experiment",
    "collections": "collection",
}


def main(configs: Configs, arguments: list[str]) -> None:
    what = configs.resolve("list", arguments)["what"]
    for name in [what] if what else _GROUPS:
        require_known("thing to list", name, [*_GROUPS, "published"])
        if name == "published":
            for table in map(published_ranking, published()):
                if len(table.rows) > 1:
                    show(table)
        else:
            rows = [[option, _description(file)] for option, file in configs.options(_GROUPS[name]).items()]
            show(text_table(name.capitalize(), [_GROUPS[name], "description"], rows))


def _description(file: Path) -> str:
    """Return the comment that a config begins with."""
    lines = [line for line in file.read_text("utf-8-sig", "replace").splitlines() if "@package" not in line]
    return lines[0].lstrip("# ") if lines and lines[0].startswith("#") else ""
