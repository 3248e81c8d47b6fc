"""The functions that Python programs call. Each imports only what it needs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from esabench.data.alarms import as_scores, is_binary
from esabench.data.formats.times import instant, span
from esabench.data.telemetry import Telemetry
from esabench.errors import require
from esabench.intervals import Intervals
from esabench.metrics.sample_based import evaluate_samples
from esabench.metrics.samples import SampleSettings
from esabench.metrics.truth import Selection
from esabench.pipeline.imported_alarms import score_against_tables
from esabench.protocols import Model, Threshold
from esabench.thresholds import Contamination

if TYPE_CHECKING:
    import optuna

    from esabench.config.composing import Configs
    from esabench.workbench.run import Run


def load(*overrides: str, config_dir: Path | str | None = None) -> tuple[Telemetry, Telemetry]:
    """Load a mission's telemetry, as a detector gets it.

    Parameters
    ----------
    *overrides
        Keys of `esabench run`, as `"key=value"`.
    config_dir
        A folder of your own configs and modules.

    Returns
    -------
    (Telemetry, Telemetry)
        The training and the test telemetry.

    Examples
    --------
    >>> train, test = esabench.load("mission=demo", "channels=full")
    """
    from esabench.dataset.dataset import Dataset

    configs, keys = _configs_and_keys(overrides, config_dir)
    return Dataset(configs.resolve("run", keys)).load_telemetry()


def run(
    detector: Model | str,
    *overrides: str,
    threshold: Threshold | str | None = None,
    name: str | None = None,
    label: str | None = None,
    config_dir: Path | str | None = None,
) -> "Run":
    """Fit a detector, score the test set, and store the run.

    Parameters
    ----------
    detector
        A detector's name, or a model object. An object is fitted in place, on every call.
    *overrides
        Keys of `esabench run`, as `"key=value"`.
    threshold
        A threshold's name or object. By default a named detector has its own, and an object has `Contamination()`.
    name
        The detector's name, which is part of the run's key. An object's default is its class name.
    label
        The entry's name in tables, as plain text. It changes no key, and `""` removes it.
    config_dir
        A folder of your own configs and modules.

    Returns
    -------
    Run
        The finished run. A named detector's stored run is reused.

    Examples
    --------
    >>> esabench.run("hbos", "mission=demo", "detector.model.n_bins=20").metrics["event_f"]
    """
    from esabench.config.overrides import key_of, override
    from esabench.experiments.launch import Planner, run_one
    from esabench.pipeline.run_job import find_or_run
    from esabench.workbench.run import FittedObject, Run
    from esabench.workbench.settings import LOCAL_KEYS, local_config

    configs, keys = _configs_and_keys(overrides, config_dir, detector, name, threshold)
    objects = _components_given(detector, threshold, configs, keys)
    fitted = FittedObject(objects["model"]) if "model" in objects else None
    if label is not None:
        keys.append(override("label", label))
    if objects:
        planned = Planner(configs).plan(keys, objects)
        stored = planned.note_names(find_or_run(planned.job))
    else:
        stored = run_one(configs, keys)
    local = local_config(stored, configs, [text for text in keys if key_of(text) in LOCAL_KEYS])
    return Run(stored.folder, stored.record.to_json(), local, _is_trusted=True, _object=fitted)


def open_run(folder: Path | str, *overrides: str, config_dir: Path | str | None = None, trust: bool = False) -> "Run":
    """Open a finished run, without running any code that it holds.

    Parameters
    ----------
    folder
        The run's folder.
    *overrides
        Keys that say where things are on this machine, such as `"mission.path=..."`.
    config_dir
        The folder of the run's plug-ins. To get the model, they must be importable and unchanged.
    trust
        Whether to use the run's own copy of its plug-ins instead.

    Returns
    -------
    Run
        The run, as `run` returned it.

    Examples
    --------
    >>> esabench.open_run(run.folder).events()
    """
    from esabench.config.composing import Configs
    from esabench.config.overrides import as_typed
    from esabench.workbench.run import Run
    from esabench.workbench.settings import finished_run, local_config

    stored = finished_run(Path(folder).expanduser().absolute())
    local = local_config(stored, Configs([config_dir] if config_dir else []), [as_typed(text) for text in overrides])
    return Run(stored.folder, stored.record.to_json(), local, trust)


def check(
    detector: Model | str,
    *overrides: str,
    threshold: Threshold | str | None = None,
    config_dir: Path | str | None = None,
) -> pd.DataFrame:
    """Test a detector as `esabench check` does.

    Parameters
    ----------
    detector
        A detector's name, or a model object that is not yet fitted.
    *overrides, threshold, config_dir
        As in `run`.

    Returns
    -------
    DataFrame
        A row for each check, with its verdict.

    Examples
    --------
    >>> esabench.check("global_std3")
    """
    from esabench.checker import check as checker

    configs, keys = _configs_and_keys(overrides, config_dir, detector, threshold=threshold)
    job = checker.job_to_check(configs, keys, _components_given(detector, threshold, configs, keys))
    return pd.DataFrame(checker.check(job))


def results(folder: Path | str = "results", *, superseded: bool = False) -> pd.DataFrame:
    """List the stored runs.

    Parameters
    ----------
    folder
        The results folder.
    superseded
        Whether to add the runs of older code or data, unranked and marked in a column of that name.

    Returns
    -------
    DataFrame
        A row for each current run, with its rank, all its metrics, and each setting that varies.

    Examples
    --------
    >>> esabench.results().sort_values("event_f")
    """
    from esabench.ranking.current import split_superseded
    from esabench.ranking.standings import in_reading_order, standings
    from esabench.report.tables.frame import results_frame
    from esabench.store.runs import all_runs

    runs = all_runs(Path(folder).expanduser())
    return results_frame(in_reading_order(standings(runs)), split_superseded(runs)[1] if superseded else None)


def leaderboard(folder: Path | str = "results", *, by_group: bool = False, rank_by: str | None = None) -> pd.DataFrame:
    """Rank the entries of each collection, with their counts and metrics pooled over its series.

    ESA-AD's missions are pooled as `esa-ad`, each test set once. Any other mission is a leaderboard of its own.

    Parameters
    ----------
    folder
        The results folder.
    by_group
        Whether each group of series, such as SMAP and MSL, gets rows of its own.
    rank_by
        The metric that gives the order and the ranks, such as `"vus_pr"`. By default, the five aspects do.

    Returns
    -------
    DataFrame
        A row for each collection and entry, best first. An entry that lacks a series is last, with no rank or score.

    Examples
    --------
    >>> esabench.leaderboard(by_group=True, rank_by="vus_pr")
    """
    from esabench.ranking.leaderboard import leaderboards
    from esabench.ranking.standings import in_reading_order, standings
    from esabench.report.tables.leaderboard import leaderboard_frame
    from esabench.store.runs import all_runs

    found = in_reading_order(standings(all_runs(Path(folder).expanduser()), rank_by=rank_by))
    return leaderboard_frame(leaderboards(found), by_group)


def studies(folder: Path | str = "results") -> list["optuna.Study"]:
    """Open the searches that `esabench tune` has stored. It needs `esabench[tune]`.

    Parameters
    ----------
    folder
        The results folder.

    Returns
    -------
    list of optuna.Study
        A study for each search, by name. A trial's `params` are keys of `esabench run`, and trial 0 has none, since it
        has the detector's own settings. `user_attrs["winner"]` of a study is the trial that was tested.

    Examples
    --------
    >>> [study.trials_dataframe() for study in esabench.studies()]
    """
    from esabench.experiments.studies import all_studies

    return all_studies(Path(folder).expanduser())


def _components_given(
    detector: Model | str, threshold: Threshold | str | None, configs: "Configs", keys: list[str]
) -> dict[str, object]:
    """Return the model and the threshold that are objects, by role. A model object always gets a threshold object."""
    from esabench.config.components import build
    from esabench.config.overrides import key_of, partition

    objects: dict[str, object] = {}
    if threshold is not None and not isinstance(threshold, str):
        objects["threshold"] = threshold
    if isinstance(detector, str):
        return objects
    own, _ = partition(keys, ("threshold",))
    if own:
        chosen = own if "threshold" in map(key_of, own) else ["threshold=contamination", *own]
        objects["threshold"] = build("threshold", configs.resolve("run", chosen)["detector"]["threshold"], None, "cpu")
    return {"model": detector, "threshold": Contamination()} | objects


def _configs_and_keys(
    overrides: Sequence[str],
    config_dir: Path | str | None,
    detector: Model | str | None = None,
    name: str | None = None,
    threshold: Threshold | str | None = None,
) -> tuple["Configs", list[str]]:
    """Return the configs, and the overrides that the command line would be given."""
    from esabench.config.composing import Configs
    from esabench.config.overrides import override, partition, read_arguments

    keys = read_arguments(overrides)
    if isinstance(threshold, str):
        keys.insert(0, f"threshold={threshold}")
    elif threshold is not None:
        own, _ = partition(keys, ("threshold",))
        require(not own, f"{' '.join(own)} cannot reach an object; give it its settings when you make it.")
    if isinstance(detector, str):
        keys.insert(0, detector if detector.startswith("detector=") else f"detector={detector}")
    elif detector is not None:
        own, _ = partition(keys, ("detector", "seed", "timeout", "max_epochs", "max_steps"))
        require(not own, f"{' '.join(own)} cannot reach an object; give it its settings when you make it.")
        name = name or type(detector).__name__
    if name:
        keys.append(override("++detector.name", name))
    return Configs([config_dir] if config_dir else []), keys


def score(
    alarms: pd.DataFrame | pd.Series | Path | str,
    labels: Path | str,
    start: object,
    end: object,
    channels: Sequence[str] | None = None,
    events: Selection = "all",
    beta: float = 0.5,
    *,
    threshold: float | None = None,
    period: str | None = None,
    edge_events: str | None = None,
) -> dict[str, Any]:
    """Score alarms against a mission's labels, without its telemetry.

    Parameters
    ----------
    alarms
        A table or a file, in any form that `esabench score` takes.
    labels
        A folder or zip with the mission's tables.
    start, end
        The first and the last instant to score.
    channels
        The channels to score. By default, all targets.
    events
        `"all"`, `"anomalies"`, or values of columns of anomaly_types.csv, such as `{"Locality": "Local"}`.
    beta
        The beta of the F scores.
    threshold
        If `alarms` holds continuous scores, the level above which they are alarms.
    period
        The time between rows, such as `"30s"`. An anomaly_scores.ts needs it.
    edge_events
        Whether to `"clip"` or `"drop"` a label row that crosses `start` or `end`. By default it is dropped on ESA-AD's
        tables, as in the official code, and clipped on others.

    Returns
    -------
    dict
        The five aspects and their counts, by name.

    Examples
    --------
    >>> alarms = pd.DataFrame({"start": ["2020-02-03 10:00"], "end": ["2020-02-03 11:00"]})
    >>> esabench.score(alarms, "my_mission", "2020-02-01", "2020-02-28")["event_f"]
    """
    first, last = instant(start, "start"), instant(end, "end")
    step = span(period, "period") if period else None
    return score_against_tables(
        alarms, Path(labels).expanduser(), first, last, channels, events, beta, step, threshold, edge_events
    )


def score_samples(
    truth: ArrayLike,
    alarms: ArrayLike | None = None,
    scores: ArrayLike | None = None,
    theta: float = 0.5,
    delta: int = 0,
    alpha: float = 0.5,
    vus_window: int = 100,
    *,
    theta_p: float = 0.5,
    theta_r: float = 0.1,
    oracle_tapr: bool = False,
) -> dict[str, Any]:
    """Compute the sample-based metrics of alarms, of scores, or of both.

    Parameters
    ----------
    truth, alarms
        Vectors of 0 and 1, of the same length.
    scores
        A vector of that length. Higher is more anomalous.
    theta, delta, alpha, vus_window, theta_p, theta_r, oracle_tapr
        The settings of TaPR, VUS and eTaPR, as in the keys `metrics.theta` and so on.

    Returns
    -------
    dict
        Each metric by its name.

    Examples
    --------
    >>> esabench.score_samples([0, 1, 1, 0], alarms=[0, 0, 1, 0])["point_f1"]
    """
    require(alarms is not None or scores is not None, "There is nothing to score; give alarms=, scores= or both.")
    settings = SampleSettings(theta, delta, alpha, theta_p, theta_r, vus_window, oracle_tapr)
    length = np.size(truth)

    def vector(name: str, values: ArrayLike) -> np.ndarray:
        array = np.asarray(values)
        require(
            array.shape == (length,) and array.dtype.kind in "biuf",
            f"{name} must be a vector of {length:,} numbers, not {array.dtype} of shape {array.shape}.",
        )
        return array

    def ranges(name: str, values: ArrayLike) -> Intervals:
        flags = vector(name, values)
        require(is_binary(flags), f"{name} must hold only 0 and 1; continuous values go in scores=.")
        return Intervals.from_flags(flags)

    true = ranges("truth", truth)
    flagged = None if alarms is None else ranges("alarms", alarms)
    values = None if scores is None else as_scores(vector("scores", scores))
    return evaluate_samples(length, true, flagged, values, settings)
