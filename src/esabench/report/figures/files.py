"""Figures as PDF and SVG files. A figure is drawn again only if its numbers or the drawing code have changed."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from esabench.console import progress
from esabench.files import checksum, digest
from esabench.report.figures.plots import Plot
from esabench.report.folder import ReportFolder, written_before

SUFFIXES = ("pdf", "svg")


def figure_files(plots: Mapping[str, Sequence[Plot]], earlier: Sequence[ReportFolder]) -> dict[str, bytes]:
    """Return the files of each section's plots, by their paths. Unchanged files are copied from `earlier` reports."""
    by_path = {f"{section}/{plot.name}": plot for section, own in plots.items() for plot in own}
    if not by_path:
        return {}
    code = [checksum(file) for file in sorted(Path(__file__).with_name("drawing").glob("*.py"))], version("matplotlib")
    keys, by_key = {}, {}
    for path, plot in by_path.items():
        key = keys[path] = f"esabench-{digest(code, plot.kind, plot.numbers, plot.is_simulated)}"
        found = {suffix: written_before(f"{path}.{suffix}", key, earlier) for suffix in SUFFIXES}
        if all(found.values()):
            by_key[key] = found
    missing = {key: by_path[path] for path, key in keys.items() if key not in by_key}
    if missing:
        from esabench.report.figures.drawing.saving import drawn  # Importing matplotlib takes half a second.

        with progress("Drawing figures", len(missing)) as task:
            for key, plot in missing.items():
                by_key[key] = drawn(plot, key)
                task.advance()
    return {f"{path}.{suffix}": by_key[key][suffix] for path, key in keys.items() for suffix in SUFFIXES}
