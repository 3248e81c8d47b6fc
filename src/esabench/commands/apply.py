"""`esabench apply`."""

from esabench.config.composing import Configs
from esabench.config.overrides import key_of
from esabench.config.settings import path_setting, setting
from esabench.data.formats.spreadsheet import to_csv
from esabench.errors import require
from esabench.store.owned import Output
from esabench.workbench.run import Run
from esabench.workbench.settings import finished_run, local_config


def main(configs: Configs, arguments: list[str]) -> None:
    config = configs.resolve("apply", arguments)
    folder, data, out = (path_setting(config, key) for key in ("run", "data", "out"))
    require(out.suffix in (".csv", ".parquet"), f"out={out} must end in .csv or .parquet.")
    for name, path in (("data", data), ("run", folder)):
        require(not out.resolve().is_relative_to(path.resolve()), f"out={out} lies in {name}={path}; put it elsewhere.")
    output = Output(out, setting(config, "overwrite", bool), [data, folder])

    stored = finished_run(folder)
    local = local_config(stored, configs, [text for text in arguments if key_of(text) == "device"])
    given = {key: value for key, value in config["mission"].items() if value is not None}
    local["mission"] |= {"telemetry_file": None} | given
    alarms = Run(stored.folder, stored.record.to_json(), local, setting(config, "trust", bool)).apply(data)
    if out.suffix == ".csv":
        output.write_text(to_csv(alarms))
    else:
        with output.writing() as temporary:
            alarms.to_parquet(temporary, index=False)
    print(f"{len(alarms):,} {'alarm' if len(alarms) == 1 else 'alarms'} of {stored.detector} on {data.name}: {out}")
