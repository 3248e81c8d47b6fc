"""`esabench export`."""

from pathlib import Path

from esabench.config.composing import Configs
from esabench.config.overrides import key_of, partition
from esabench.config.settings import USUAL_STEP, Location, Resampling, path_setting, setting
from esabench.data.formats.kaggle import write_submission
from esabench.data.formats.official import write_preprocessed
from esabench.data.formats.spreadsheet import to_csv
from esabench.data.formats.times import instant
from esabench.data.resample import Grid
from esabench.dataset.dataset import Dataset
from esabench.errors import require, require_known
from esabench.experiments.launch import run_one
from esabench.files import slug
from esabench.ranking.standings import in_reading_order, standings
from esabench.report.tables.frame import official_results
from esabench.store.owned import Output
from esabench.store.runs import StoredRun, stored_runs
from esabench.workbench.recompute import dataset_of
from esabench.workbench.settings import finished_run, local_config

_OWN_KEYS = ("format", "out", "run", "overwrite")
_USUAL_NAMES = {"csv": "preprocessed", "kaggle": "submission.csv", "results": "results.csv"}


def main(configs: Configs, arguments: list[str]) -> None:
    own, keys = partition(arguments, _OWN_KEYS)
    config = configs.resolve("export", own)
    run_config = configs.resolve("run", keys, _OWN_KEYS)
    results, overwrite = path_setting(run_config, "paths.results"), setting(config, "overwrite", bool)
    require(config["format"], "format is needed; add format=csv, format=kaggle or format=results.")
    kind = setting(config, "format", str)
    require_known("format", kind, _USUAL_NAMES)
    require(kind == "kaggle" or not config["run"], "run= goes with format=kaggle; leave it out.")
    out = path_setting(config, "out") if config["out"] else results / _USUAL_NAMES[kind]
    if kind == "csv":
        _preprocessed(Dataset(configs.resolve("run", ["channels=full", *keys])), out, overwrite)
    elif kind == "kaggle" and config["run"]:
        run = finished_run(path_setting(config, "run"))
        _submission(configs, run, Output(out, overwrite, [run.folder, Location.of(run.config).path]))
    elif kind == "kaggle":
        output = Output(out, overwrite, [Location.of(run_config).path])
        _submission(configs, run_one(configs, keys), output)
    else:
        require(all(key_of(text).startswith("paths.") for text in keys), "format=results takes only out= and paths.")
        runs = stored_runs(results)
        output = Output(out, overwrite, [run.folder for run in runs])
        output.write_text(to_csv(official_results(in_reading_order(standings(runs)))))
    print(f"Wrote {out}")


def _preprocessed(data: Dataset, folder: Path, overwrite: bool) -> None:
    require(folder.is_dir() or not folder.exists(), f"{folder} is a file, and format=csv needs a folder as out=.")
    names = (f"{slug(data.phase)}.{part}.csv" for part in ("train", "test"))
    train, test = (Output(folder / name, overwrite, [data.mission.source.path]) for name in names)
    with train.writing() as train_file, test.writing() as test_file:
        write_preprocessed(train_file, data.train, data.train.codes)
        write_preprocessed(test_file, data.test, data.test_codes)


def _submission(configs: Configs, run: StoredRun, output: Output) -> None:
    start, end = (instant(text, "span") for text in run.record.span)
    period = Resampling.of(run.config).period
    if period == USUAL_STEP:  # No key gave it, so the data did.
        period = dataset_of(run, local_config(run, configs, [])).test_grid.period
    grid = Grid.covering(start, end, period)
    flags = run.alarms().only(run.record.scored_channels).rows(grid).to_flags(grid.rows)
    with output.writing() as file:
        write_submission(file, grid.start, grid.period, flags)
