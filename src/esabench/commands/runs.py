"""`esabench runs`."""

from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase

from esabench.commands.filters import FILTERS, in_plural
from esabench.config.composing import Config, Configs
from esabench.config.settings import path_setting, setting
from esabench.console import size
from esabench.errors import EsabenchError, listing, suggestion
from esabench.locks import locked
from esabench.ranking.current import split_superseded
from esabench.ranking.standings import standings
from esabench.report.tables.sheet import Sheet, number
from esabench.report.terminal import show
from esabench.store.runs import StoredRun, delete_run, last_request, stored_runs

_FILTERS = FILTERS | {"seed": "seeds", "status": "status"}


def main(configs: Configs, arguments: list[str]) -> int:
    config = configs.resolve("runs", [in_plural(text, _FILTERS) for text in arguments])
    everything = stored_runs(path_setting(config, "paths.results"))
    chosen = _chosen(everything, config)
    if not chosen:
        print("No run passes these filters.")
        return 0
    show(_sheet(chosen, everything))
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
            delete_run(run.folder)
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


def _sheet(chosen: Sequence[StoredRun], everything: Sequence[StoredRun]) -> Sheet:
    labels = {run: entry.label for each in standings(everything) for entry in each.entries for run in entry.runs}
    rows, total = [], 0
    for run in chosen:
        own_size = sum(length for length, _ in run.record.files.values())
        total += own_size
        state = [run.record.status]
        if run.record.split == "validation":
            state.append("validation")
        if run not in labels:
            state.append("superseded")
        if run.keeps_model:
            state.append("model kept")
        if run.warnings:
            state.append("warning")
        seed = "" if run.record.seed is None else str(run.record.seed)
        asked = last_request(run).time[:16].replace("T", " ")
        score = number(run.metrics.get("event_f"))
        rows.append(
            [labels.get(run, run.detector), seed, score, ", ".join(state), asked, size(own_size), str(run.folder)]
        )
    header = ["detector", "seed", "event F", "status", "last asked (UTC)", "size", "folder"]
    warned: dict[str, list[str]] = defaultdict(list)
    for run in chosen:
        for warning in run.warnings:
            warned[warning].append(run.folder.name)
    notes = [f"Warning for {listing(folders)}: {warning}" for warning, folders in warned.items()]
    return Sheet(f"{len(chosen)} of {len(everything)} runs, {size(total)}", header, rows, notes)


def _is_confirmed(question: str) -> bool:
    try:
        return input(question).strip().lower() in ("y", "yes")
    except (EOFError, OSError):  # Nobody is there to answer.
        print()
        return False
