"""`esabench rerun`."""

from esabench.config.composing import Configs
from esabench.config.overrides import partition
from esabench.config.settings import path_setting, setting
from esabench.report.tables.formats import show
from esabench.report.tables.table import Table, text_table
from esabench.workbench.rerun import TOLERANCE, Discrepancy, rerun
from esabench.workbench.settings import finished_run, local_config


def main(configs: Configs, arguments: list[str]) -> int:
    arguments = [text for text in arguments if text != "mission=custom"]  # It is implied by a path to one file.
    config = configs.resolve("rerun", arguments)
    run = finished_run(path_setting(config, "run"))
    local = local_config(run, configs, partition(arguments, ["run", "trust"])[1])
    result = rerun(run, local, setting(config, "trust", bool))
    if result.numbers:
        show(_table("The numbers that differ", result.numbers))
    if result.circumstances:
        show(_table("What else differs", result.circumstances))
    else:
        print("The data, the code, the libraries' versions and the device are the same.")
    print(f"Run: {result.run.folder}")
    if result.numbers:
        print("The numbers do not agree.")
        return 1
    print(f"The numbers agree: the alarms are equal, and so are all {result.compared} metrics, to {TOLERANCE:g}.")
    return 0


def _table(title: str, found: list[Discrepancy]) -> Table:
    def cell(value: object) -> str:
        return f"{value:.7g}" if isinstance(value, float) else str(value)

    return text_table(title, ["", "then", "now"], [list(map(cell, each)) for each in found])
