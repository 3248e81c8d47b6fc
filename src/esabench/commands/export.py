"""`esabench export`."""

from pathlib import Path

from esabench.config.composing import Configs
from esabench.config.overrides import key_of, partition
from esabench.config.settings import Resampling, path_setting, setting
from esabench.data.formats.kaggle import write_submission
from esabench.data.formats.official import write_preprocessed
from esabench.data.formats.spreadsheet import to_csv
from esabench.data.formats.times import instant
from esabench.data.resample import Grid
from esabench.errors import EsabenchError, require, require_known
from esabench.experiments.launch import run_one
from esabench.files import slug, write_text
from esabench.pipeline.dataset import Dataset
from esabench.ranking.standings import in_reading_order, standings
from esabench.report.tables.official_results import official_results
from esabench.store.runs import Run, open_finished, stored_runs

_OWN_KEYS = ("format", "out", "run")
_USUAL_NAMES = {"csv": "preprocessed", "kaggle": "submission.csv", "results": "results.csv"}


def main(configs: Configs, arguments: list[str]) -> None:
    own, keys = partition(arguments, _OWN_KEYS)
    config = configs.resolve("export", own)
    results = path_setting(configs.resolve("run", keys, _OWN_KEYS), "paths.results")
    require(config["format"], "format is needed; add format=csv, format=kaggle or format=results.")
    kind = setting(config, "format", str)
    require_known("format", kind, _USUAL_NAMES)
    require(kind == "kaggle" or not config["run"], "run= goes with format=kaggle; leave it out.")
    out = path_setting(config, "out") if config["out"] else results / _USUAL_NAMES[kind]
    if kind == "csv":
        _preprocessed(Dataset(configs.resolve("run", ["channels=full", *keys])), out)
    elif kind == "kaggle":
        _submission(_stored(path_setting(config, "run")) if config["run"] else run_one(configs, keys), out)
    else:
        require(all(key_of(text).startswith("paths.") for text in keys), "format=results takes only out= and paths.")
        write_text(out, to_csv(official_results(in_reading_order(standings(stored_runs(results))))))
    print(f"Wrote {out}")


def _preprocessed(data: Dataset, folder: Path) -> None:
    write_preprocessed(folder / f"{slug(data.phase)}.train.csv", data.train, data.train.codes)
    write_preprocessed(folder / f"{slug(data.phase)}.test.csv", data.test, data.test_codes)


def _stored(folder: Path) -> Run:
    run = open_finished(folder)
    if run:
        return run
    raise EsabenchError(f"{folder} is not a finished run; give the folder that `esabench run` prints.")


def _submission(run: Run, out: Path) -> None:
    start, end = (instant(text, "span") for text in run.record["span"])
    grid = Grid.covering(start, end, Resampling.of(run.config).period)
    flags = run.alarms().only(run.record["scored_channels"]).rows(grid).to_flags(grid.rows)
    write_submission(out, grid.start, grid.period, flags)
