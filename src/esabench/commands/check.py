"""`esabench check`."""

from dataclasses import replace

from esabench.checker.check import FAILS, check, job_to_check
from esabench.config.composing import Configs
from esabench.report.tables.formats import show
from esabench.report.tables.table import text_table


def main(configs: Configs, arguments: list[str]) -> int:
    job = job_to_check(configs, arguments)
    findings, model = check(job), job.detector["model"]
    notes = ["R1 to R9 are the paper's requirements. They describe a detector; only the checks above them can fail it."]
    if "max_steps" in model:
        notes.append(
            f"It trained for {model.get('max_epochs')} epochs of {model['max_steps']} steps, which bears on R3 to R7."
        )
    apart = sum(not finding.name for finding in findings)
    table = text_table(f"{job.name} on made-up missions", ["", "check", "verdict", "evidence"], findings, notes)
    show(replace(table, apart=apart))
    return int(any(finding.verdict == FAILS for finding in findings))
