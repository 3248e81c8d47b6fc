"""`esabench runs`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from esabench.config.composing import Config, Configs
from esabench.config.overrides import key_of
from esabench.config.settings import path_setting, setting
from esabench.console import size
from esabench.errors import EsabenchError, listing, suggestion
from esabench.locks import locked
from esabench.ranking.current import split_superseded
from esabench.ranking.standings import standings
from esabench.report.tables.formats import show
from esabench.report.tables.table import SCORE, Column, Format, Table
from esabench.store.runs import StoredRun, last_request, run_folder, stored_runs

FILTERS = {
    "collection": "collections",
    "mission": "missions",
    "phase": "phases",
    "channels": "channel_sets",
    "detector": "detectors",
    "split": "splits",
}
"""The filters that `report` has too: each one's key in a run's record, and on the command line."""
_FILTERS = FILTERS | {"seed": "seeds", "status": "status"}


def in_plural(argument: str, filters: Mapping[str, str]) -> str:
    """Return an argument with a singular key made plural: `detector=hbos` becomes `detectors=hbos`."""
    key = key_of(argument)
    return argument.replace(key, filters.get(key, key), 1)


def main(configs: Configs, arguments: list[str]) -> int:
    config = configs.resolve("runs", [in_plural(text, _FILTERS) for text in arguments])
    everything = stored_runs(path_setting(config, "paths.results"))
    chosen = _chosen(everything, config)
    if not chosen:
        print("No run passes these filters.")
        return 0
    show(_table(chosen, everything))
    if not setting(config, "delete", bool):
        return 0

    remaining = [run for run in everything if run not in chosen]
    returning = set(split_superseded(remaining)[0]) & set(split_superseded(everything)[1])
    if returning:
        print(f"{len(returning)} superseded runs, of older code or data, would be ranked again in their place.")
    if not _is_confirmed(f"Delete these {len(chosen)} runs? [y/N] "):
        print("Nothing was deleted.")
        return 1
    for run in chosen:
        with locked(run.folder):
            run_folder(run.folder).delete()
        if run.folder.exists():
            print(f"{run.folder} stays, since it holds files that esabench did not write.")
    print(f"Deleted {len(chosen)} runs. Their cached scores and models stay; `esabench report` ranks the rest.")
    return 0


def _chosen(everything: list[StoredRun], config: Config) -> list[StoredRun]:
    chosen = everything
    for key, name in _FILTERS.items():
        wanted = setting(config, name, str, int, list, optional=True)
        if wanted is None:
            continue
        known, matching = {str(getattr(run.record, key)) for run in everything}, set()
        for pattern in map(str, wanted if isinstance(wanted, list) else [wanted]):
            own = {value for value in known if value == pattern or fnmatchcase(value, pattern)}
            if not own and (key != "status" or pattern not in ("ok", "failed", "timeout", "out_of_memory")):
                raise EsabenchError(f"No run has the {key} '{pattern}'. {suggestion(pattern, known)}")
            matching |= own
        chosen = [run for run in chosen if str(getattr(run.record, key)) in matching]
    only_superseded = setting(config, "superseded", bool, optional=True)
    if only_superseded is not None:
        superseded = set(split_superseded(everything)[1])
        chosen = [run for run in chosen if (run in superseded) == only_superseded]
    if config["run"]:
        folder = path_setting(config, "run").resolve()
        chosen = [run for run in chosen if run.folder.resolve() == folder]
    return chosen


def _table(chosen: Sequence[StoredRun], everything: Sequence[StoredRun]) -> Table:
    labels = {run: entry.label for each in standings(everything) for entry in each.entries for run in entry.runs}
    sizes = [sum(length for length, _ in run.record.files.values()) for run in chosen]
    columns = [
        Column("detector", [labels.get(run, run.detector) for run in chosen]),
        Column("seed", ["" if run.record.seed is None else str(run.record.seed) for run in chosen], Format(str)),
        Column("event F", [run.metrics.get("event_f") for run in chosen], SCORE),
        Column("status", [_status(run, is_superseded=run not in labels) for run in chosen]),
        Column("last asked (UTC)", [last_request(run).time[:16].replace("T", " ") for run in chosen]),
        Column("size", map(size, sizes)),
        Column("folder", [str(run.folder) for run in chosen]),
    ]
    warned: dict[str, list[str]] = defaultdict(list)
    for run in chosen:
        for warning in run.warnings:
            warned[warning].append(run.folder.name)
    notes = [f"Warning for {listing(folders)}: {warning}" for warning, folders in warned.items()]
    return Table(f"{len(chosen)} of {len(everything)} runs, {size(sum(sizes))}", columns, notes)


def _status(run: StoredRun, is_superseded: bool) -> str:
    facts = {
        "validation": run.record.split == "validation",
        "superseded": is_superseded,
        "model kept": run.keeps_model,
        "warning": run.warnings,
    }
    return ", ".join([run.record.status, *(name for name, holds in facts.items() if holds)])


def _is_confirmed(question: str) -> bool:
    try:
        return input(question).strip().lower() in ("y", "yes")
    except (EOFError, OSError):  # Nobody is there to answer.
        print()
        return False
