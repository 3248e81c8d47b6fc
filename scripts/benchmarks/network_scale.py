"""The later networks on the lightweight channels of the full-size replica of Mission1: time and memory of scoring."""

import time
from dataclasses import replace

import esabench
from esabench.config.composing import Configs
from esabench.console import duration, quiet, size
from esabench.data.simulation.replica import replicate
from esabench.data.simulation.writer import write_mission
from esabench.experiments.benchmark import MODERN_NETWORKS
from esabench.meter import anonymous_memory, measured
from esabench.pipeline.job import Job
from scripts.benchmarks.inputs import LIGHTWEIGHT
from scripts.benchmarks.timing import Options, print_header, print_row

_MOST_SECONDS, _SHORT_ROWS, _STEPS = 12, 10_000, 50


def run(options: Options) -> None:
    folder = options.scratch.absolute() / "mission1-lightweight"
    if not (folder / "replica.zip").exists():
        folder.mkdir(parents=True, exist_ok=True)
        whole = replicate(options.need_real() / "mission1-tables", 0, 1, [])
        write_mission(
            replace(whole, channels=[each for each in whole.channels if each.name in LIGHTWEIGHT]),
            folder / "replica.zip",
        )
    train, test = esabench.load("mission=mission1", f"mission.path={folder}/replica.zip", f"paths.data={folder}/data")
    print_header(
        "network", "1,000 training steps", "rows scored", f"time for {len(test):,} rows", "memory beyond the scores"
    )
    for name in MODERN_NETWORKS:
        keys = [f"detector={name}", "max_epochs=1", f"max_steps={_STEPS}"]
        model = Job(Configs().resolve("run", keys)).build("model", options.device)
        ends = []
        model.max_epochs, model.after_each_epoch = 2, lambda _, ends=ends: ends.append(time.perf_counter())
        with quiet():
            model.fit(train[:20_000])
            with measured() as short:
                model.score(test[:_SHORT_ROWS])
            rows = min(int(_SHORT_ROWS * _MOST_SECONDS / short.seconds), len(test))
            before = anonymous_memory()
            with measured() as cost:
                scores_bytes = model.score(test[:rows]).nbytes
        beyond = size(max(cost.peak_memory - before - scores_bytes, 0))
        training = duration((ends[1] - ends[0]) * 1000 / _STEPS)
        print_row(name, training, f"{rows:,}", duration(cost.seconds * len(test) / rows), beyond)
