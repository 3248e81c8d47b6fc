"""`esabench doctor`."""

import time

from esabench.config.composing import Configs
from esabench.experiments.benchmark import Benchmark
from esabench.report.tables.formats import show
from esabench.report.tables.table import text_table


def main(configs: Configs, arguments: list[str]) -> int:
    began = time.monotonic()
    jobs = [planned.job for planned in Benchmark(configs, arguments).jobs()]
    for job in jobs:
        job.check()
    from esabench.checker.doctor import FAILS, examine

    findings = examine(jobs, began)
    failing = [finding.subject for finding in findings if finding.verdict == FAILS]
    verdict = "This machine can run them."
    if failing:
        verdict = f"This machine cannot run them yet; see {', '.join(failing)}."
    title = " ".join([f"{len(jobs)} jobs of: esabench benchmark", *arguments])
    show(text_table(title, ["check", "verdict", "detail"], findings, [verdict]))
    return 1 if failing else 0
