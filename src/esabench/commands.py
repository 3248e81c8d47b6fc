"""What each command does: call the pipeline, and show what came of it."""

import shlex

from esabench.data.times import DAY, instant, iso
from esabench.errors import require
from esabench.files import write_json
from esabench.pipeline.benchmark import Benchmark
from esabench.pipeline.config import Configs
from esabench.pipeline.dataset import Dataset
from esabench.pipeline.evaluation import Detection, EvaluationSettings, assess, truth_of
from esabench.pipeline.execute import execute
from esabench.pipeline.job import Job
from esabench.pipeline.launch import Planned, launch, plan
from esabench.pipeline.missions import obtain
from esabench.pipeline.overrides import expand_sweeps
from esabench.pipeline.scoring import read_alarms, score_against_tables
from esabench.pipeline.settings import Location, path_setting, seed_setting, setting
from esabench.report.other_metrics import sample_sheet
from esabench.report.rankings import ranking_sheet, uncertainty_sheet
from esabench.report.single import metrics_sheet
from esabench.report.standings import standings
from esabench.report.terminal import show


def run(configs: Configs, arguments: list[str]) -> None:
    job = Job(configs.resolve("run", arguments))
    job.check()
    result = launch(configs, [Planned(arguments, job)])[0] if job.timeout else execute(job)
    require(result.ok, result.record.get("error", ""))
    show(metrics_sheet(f"{job.name} on {standings([result])[0].title}", result.metrics))
    print(f"Run: {result.folder}")


def sweep(configs: Configs, arguments: list[str]) -> int:
    return _rank(configs, plan(configs, expand_sweeps(arguments)))


def benchmark(configs: Configs, arguments: list[str]) -> int:
    return _rank(configs, Benchmark(configs, arguments).jobs())


def _rank(configs: Configs, planned: list[Planned]) -> int:
    decimals = setting(planned[0].job.config, "tie_decimals", int, least=0)
    runs = launch(configs, planned)
    for standing in standings(runs, decimals):
        show(ranking_sheet(standing))
        if standing.ranking:
            show(uncertainty_sheet(standing))
            show(sample_sheet(standing))
    print(f"\nRuns: {planned[0].job.results}")
    return 0 if all(run.ok or run.record["chance"] for run in runs) else 1


def score(configs: Configs, arguments: list[str]) -> None:
    config = configs.resolve("score", arguments)
    alarms, settings = path_setting(config, "alarms"), EvaluationSettings.of(config)
    if config["labels"]:
        start, end = (instant(setting(config, key, str), key) for key in ("start", "end"))
        channels = config["score_channels"] or (config["channels"] if isinstance(config["channels"], list) else None)
        labels = path_setting(config, "labels")
        metrics = score_against_tables(alarms, labels, start, end, channels, settings.events, settings.beta)
    else:
        dataset = Dataset(config)
        found = read_alarms(alarms, dataset.catalog, truth_of(dataset, settings.events))
        metrics = assess(dataset, settings, Detection(found)).metrics
    show(metrics_sheet(alarms.name, metrics))
    if config["out"]:
        write_json(path_setting(config, "out"), metrics)


def fetch(configs: Configs, arguments: list[str]) -> None:
    location = Location.of(configs.resolve("fetch", arguments))
    path = obtain(location)
    require(path.exists(), f"{path} does not exist; check mission.path.")
    print(f"{location.name} is at {path}")


def simulate(configs: Configs, arguments: list[str]) -> None:
    from esabench.data.simulation import invented
    from esabench.data.simulation.writer import write_mission

    config = configs.resolve("simulate", arguments)
    out, seed, days = (
        path_setting(config, "out"),
        seed_setting(config) or 0,
        setting(config, "days", int, least=4),
    )
    require(days <= 7300, "days must be at most 7300.")
    samples = write_mission(invented.invent(seed, days), out)
    keys = [
        "mission=custom",
        f"mission.path={config['out']}",
        "mission.period=30s",
        f"mission.test_start={iso(invented.START + days // 2 * DAY)[:10]}",
        f"mission.monotonic=[{','.join(invented.MONOTONIC)}]",
    ]
    print(f"Wrote {samples:,} simulated samples to {out}. To rank detectors on them:")
    print(f"  esabench benchmark {shlex.join(keys)}")
