"""`esabench report`."""

import re
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from esabench.commands.output import show_and_write
from esabench.commands.runs import FILTERS, in_plural
from esabench.config.composing import Config, Configs
from esabench.config.overrides import key_of, override
from esabench.config.settings import path_setting, setting
from esabench.errors import require, require_known
from esabench.ranking.standings import Standing, in_reading_order, standings
from esabench.report.comparing import comparisons, two_entries_table
from esabench.report.figures.plots import FigureSettings, SearchSection
from esabench.report.names import report_name
from esabench.report.tables.formats import show
from esabench.report.writer import PAGE, Destination
from esabench.store.runs import stored_runs

# One label of a list: quoted, or up to the next comma that is not inside brackets.
_LABEL = re.compile(r"""\s*(?:'([^']*)'|"([^"]*)"|((?:\[[^\]]*\]|[^,])+))""")


def main(configs: Configs, arguments: list[str]) -> None:
    arguments = [_spelled_out(text) for text in arguments]
    config = configs.resolve("report", arguments)
    results, figures = path_setting(config, "paths.results"), FigureSettings.of(config)
    runs = stored_runs(results)
    kept: list[str] = []
    for key, list_key in FILTERS.items():
        wanted = setting(config, list_key, str, list, optional=True)
        if wanted:
            names = [wanted] if isinstance(wanted, str) else wanted
            for name in names:
                require_known(key, name, {getattr(run.record, key) for run in runs})
            runs = [run for run in runs if getattr(run.record, key) in names]
            kept += names
    decimals, rank_by = setting(config, "tie_decimals", int, least=0), setting(config, "rank_by", str, optional=True)
    found = in_reading_order(standings(runs, decimals, rank_by))
    if isinstance(collections := config["collections"], list) and collections:
        found.sort(key=lambda standing: collections.index(standing.record.collection))
    if config["compare"] is not None:
        _compare(found, config)
    else:
        overwrite = setting(config, "overwrite", bool)
        destination = replace(_destination(config, results, kept, arguments), overwrite=overwrite)
        show_and_write(found, destination, figures, bool(config["missions"]), _searches(results, found))


def _searches(results: Path, found: list[Standing]) -> list[SearchSection]:
    """Return the sections of the searches behind these rankings. Without Optuna there are none."""
    if not (results / "studies").exists() or not find_spec("optuna"):
        return []
    from esabench.experiments.studies import all_studies
    from esabench.report.searches import search_sections

    return search_sections(all_studies(results), [run for standing in found for run in standing.runs], results)


def _spelled_out(argument: str) -> str:
    """Return an argument as Hydra needs it. Labels are quoted, since they may hold spaces and `=`."""
    key, value = key_of(argument), argument.partition("=")[2]
    if key == "compare" and value != "null":
        return override(key, value[1:-1] if value.startswith("[") and value.endswith("]") else value)
    return in_plural(argument, FILTERS)


def _compare(found: list[Standing], config: Config) -> None:
    labels = _two_labels(config["compare"], {entry.label for standing in found for entry in standing.entries})
    require(len(labels) == 2, f"compare takes two labels, as in compare=[hbos,pcc], not {len(labels)}.")
    require(not config["out"], "compare= only prints; leave out out=.")
    for comparison in comparisons(found, labels[0], labels[1], bool(config["missions"])):
        show(two_entries_table(comparison))


def _two_labels(text: str, known: set[str]) -> list[str]:
    """Return the labels of a list. A comma that is part of a known label needs no quotes."""
    listed = ["".join(forms).strip() for forms in _LABEL.findall(text)]
    halves = [[text[: comma.start()].strip(), text[comma.end() :].strip()] for comma in re.finditer(",", text)]
    return max([listed, *halves], key=lambda labels: len(known.intersection(labels)) if len(labels) == 2 else 0)


def _destination(config: Config, results: Path, kept: list[str], arguments: list[str]) -> Destination:
    if not config["out"]:
        return Destination.named(results, report_name(kept, arguments), is_latest=not kept)
    out = path_setting(config, "out")
    require(out.suffix not in (".pdf", ".tex", ".csv", ".htm"), f"out={out} must end in .html, or be a folder.")
    return Destination(out if out.suffix == ".html" else out / PAGE)
