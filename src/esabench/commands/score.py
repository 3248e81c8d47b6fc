"""`esabench score`."""

from pathlib import Path

from esabench.commands.output import show_run
from esabench.config.composing import Config, Configs
from esabench.config.overrides import key_of
from esabench.config.settings import Location, path_setting, reading_settings, setting
from esabench.console import recording
from esabench.data.formats.outputs import Expected
from esabench.data.formats.times import instant, span
from esabench.errors import require
from esabench.experiments.launch import Planned
from esabench.files import write_json
from esabench.locks import locked
from esabench.metrics.ratios import Metrics
from esabench.pipeline.evaluate import EvaluationSettings, evaluate_detection
from esabench.pipeline.imported_alarms import read_alarms, score_against_tables
from esabench.pipeline.job import Job
from esabench.pipeline.outputs import Detection
from esabench.pipeline.saving import save_run
from esabench.ranking.standings import marked
from esabench.report.tables.formats import show
from esabench.report.tables.single import metrics_table
from esabench.store.owned import Output


def main(configs: Configs, arguments: list[str]) -> None:
    config = configs.resolve("score", arguments)
    alarms, threshold = path_setting(config, "alarms"), setting(config, "threshold", float, optional=True)
    out = path_setting(config, "out") if config["out"] else None
    require(not out or out.suffix == ".json", f"out={out} would be replaced by JSON; give a name that ends in .json.")
    require(config["name"] or config["label"] is None, "label= names a stored entry; add name=, or write labels=.")
    labels = path_setting(config, "labels") if config["labels"] else Location.of(config).path
    output = Output(out, setting(config, "overwrite", bool), [alarms, labels]) if out else None
    if config["labels"]:
        metrics = _against_tables(config, {key_of(text) for text in arguments}, alarms, threshold)
    else:
        metrics = _against_mission(configs, config, alarms, threshold)
    if output:
        with output.writing() as file:
            write_json(file, metrics)


def _against_tables(config: Config, given: set[str], alarms: Path, threshold: float | None) -> Metrics:
    """`given` are the keys that the user typed. The default mission's values say nothing about these tables."""
    require(not config["name"], "A result joins a ranking only on a mission; give its keys instead of labels=.")
    require(not config["metrics"]["own"], "Your own metrics need a mission's rows; give its keys instead of labels=.")
    rules = EvaluationSettings.of(config)
    start, end = (instant(setting(config, key, str), key) for key in ("start", "end"))
    chosen = config["score_channels"]
    if not chosen and ("channels" in given or isinstance(config["channels"], list)):
        chosen = config["channels"]
    if chosen == "lightweight":
        chosen = config["mission"]["lightweight"] if given & {"mission", "mission.lightweight"} else None
        require(chosen, "Tables do not say which channels are lightweight; add mission=mission1, or list them.")
    if chosen == "full":
        chosen = None
    channels = [chosen] if isinstance(chosen, str) else chosen
    step = config["period"]
    if not step and given & {"mission", "mission.period"}:
        step = config["mission"]["period"]
    period = span(step, "period") if step else None
    labels, reading = path_setting(config, "labels"), reading_settings(config)
    metrics = score_against_tables(
        alarms, labels, start, end, channels, rules.events, rules.beta, period, threshold, rules.edge_events, reading
    )
    show(metrics_table(alarms.name, metrics))
    return metrics


def _against_mission(configs: Configs, config: Config, alarms: Path, threshold: float | None) -> Metrics:
    for key in ("start", "end", "period"):
        require(not config[key], f"{key}= goes with labels=; a mission has its own test span and period.")
    run_keys = configs.resolve("run", [])
    detector = {"name": config["name"], "threshold": {"level": threshold}}
    with recording() as warnings:
        job = Job({key: config.get(key, run_keys[key]) for key in run_keys} | {"detector": detector})
        data, grid = job.dataset, job.dataset.test_grid
        expected = Expected(list(data.catalog.channels.index), data.targets, grid.start, grid.end, grid.period)
        detection = Detection(*read_alarms(alarms, expected, data.scored, threshold))
        assessment = evaluate_detection(data, job.evaluation, detection, job.build_metrics())
    if config["name"]:
        with locked(job.folder):
            run = save_run(job, detection, assessment, late_code={}, warnings=warnings)
        show_run(Planned([], job, "basic").note_names(run))
    else:
        show(metrics_table(marked(alarms.name, data.origin), assessment.metrics, assessment.own_names))
    return assessment.metrics
