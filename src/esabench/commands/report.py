"""`esabench report`."""

from esabench.commands.output import show_and_write
from esabench.config.composing import Configs
from esabench.config.overrides import key_of
from esabench.config.settings import path_setting, setting
from esabench.errors import require_known
from esabench.ranking.standings import in_reading_order, standings
from esabench.report.writer import PAGE
from esabench.store.runs import stored_runs

_FILTERS = {
    "mission": "missions",
    "phase": "phases",
    "channels": "channel_sets",
    "detector": "detectors",
    "split": "splits",
}


def main(configs: Configs, arguments: list[str]) -> None:
    # As in `benchmark`, a singular key stands for its list.
    plural = [text.replace(key_of(text), _FILTERS.get(key_of(text), key_of(text)), 1) for text in arguments]
    config = configs.resolve("report", plural)
    results = path_setting(config, "paths.results")
    page = path_setting(config, "out") if config["out"] else results
    runs = stored_runs(results)
    for key, list_key in _FILTERS.items():
        wanted = setting(config, list_key, str, list, optional=True)
        if wanted:
            names = [wanted] if isinstance(wanted, str) else wanted
            for name in names:
                require_known(key, name, {run.record[key] for run in runs})
            runs = [run for run in runs if run.record[key] in names]
    found = standings(runs, setting(config, "tie_decimals", int, least=0))
    show_and_write(in_reading_order(found), page if page.suffix == ".html" else page / PAGE, bool(config["missions"]))
