"""`esabench cache`."""

from esabench.config.composing import Configs
from esabench.config.settings import path_setting, setting
from esabench.console import size
from esabench.errors import require_known
from esabench.files import size_of
from esabench.report.tables.formats import show
from esabench.report.tables.table import text_table
from esabench.store.cache import STAGES, Store


def main(configs: Configs, arguments: list[str]) -> None:
    config = configs.resolve("cache", arguments)
    store, chosen = Store(path_setting(config, "paths.data")), setting(config, "clear", str, list, optional=True)
    stages = [chosen] if isinstance(chosen, str) else chosen or []
    if "all" in stages:
        stages = list(STAGES)
    for stage in stages:
        require_known("stage", stage, [*STAGES, "all"])
    before = sum(size_of(store.root / stage) for stage in STAGES)
    in_use = sum(store.clear(stage) for stage in stages)
    sizes = {stage: size_of(store.root / stage) for stage in STAGES}
    rows = [[stage, size(amount), STAGES[stage]] for stage, amount in sizes.items()]
    notes = ["`esabench cache clear=all`, or clear= a stage, frees it. Runs and archives stay."]
    if stages:
        notes = [f"Freed {size(max(before - sum(sizes.values()), 0))}."]
    if in_use:
        notes[0] += f" {in_use} in use are kept."
    show(text_table(f"{store.root}: {size(sum(sizes.values()))}", ["stage", "size", "holds"], rows, notes))
