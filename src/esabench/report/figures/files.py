"""Figures as PDF and SVG files. One whose numbers and drawing code are unchanged is not drawn again."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from esabench.console import progress
from esabench.files import checksum, digest
from esabench.report.figures.plots import Plot
from esabench.report.folder import ReportFolder

SUFFIXES = ("pdf", "svg")


def figure_files(plots: Mapping[str, Sequence[Plot]], earlier: Sequence[ReportFolder]) -> dict[str, bytes]:
    """Return the files of each section's plots, by their paths. Those that an `earlier` report has are taken from it."""
    by_path = {f"{section}/{plot.name}": plot for section, own in plots.items() for plot in own}
    if not by_path:
        return {}
    code = [checksum(file) for file in sorted(Path(__file__).with_name("drawing").glob("*.py"))], version("matplotlib")
    files, missing = {}, {}
    for path, plot in by_path.items():
        key = f"esabench-{digest(code, plot.kind, plot.numbers, plot.is_simulated)}"
        found = {f"{path}.{suffix}": _drawn_before(f"{path}.{suffix}", key, earlier) for suffix in SUFFIXES}
        files |= {name: content for name, content in found.items() if content}
        if not all(found.values()):
            missing[path] = key
    if missing:
        from esabench.report.figures.drawing.saving import drawn  # Importing matplotlib takes half a second.

        with progress("Drawing figures", len(missing)) as task:
            for path, key in missing.items():
                files |= {f"{path}.{suffix}": content for suffix, content in drawn(by_path[path], key).items()}
                task.advance()
    return files


def _drawn_before(name: str, key: str, earlier: Sequence[ReportFolder]) -> bytes | None:
    """Return an earlier report's file of this name that has the key in its metadata, if there is one."""
    for folder in earlier:
        content = folder.own(name)
        if content and key.encode() in content:
            return content
    return None
