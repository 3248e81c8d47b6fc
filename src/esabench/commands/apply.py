"""`esabench apply`."""

from functools import partial

import pandas as pd

from esabench.config.composing import Configs
from esabench.config.overrides import key_of
from esabench.config.settings import path_setting, reading_settings, setting
from esabench.data.formats.spreadsheet import to_csv
from esabench.errors import require
from esabench.locks import locked
from esabench.store.monitor_state import FILE
from esabench.store.owned import Output
from esabench.workbench.monitor import Monitor
from esabench.workbench.settings import finished_run, local_config


def main(configs: Configs, arguments: list[str]) -> None:
    config = configs.resolve("apply", arguments)
    folder, data, out = (path_setting(config, key) for key in ("run", "data", "out"))
    state = None if config["state"] is None else path_setting(config, "state")
    require(out.suffix in (".csv", ".parquet"), f"out={out} must end in .csv or .parquet.")
    for name, path in (("data", data), ("run", folder)):
        for key, written in (("out", out), ("state", state)):
            is_inside = written and written.resolve().is_relative_to(path.resolve())
            require(not is_inside, f"{key}={written} lies in {name}={path}; put it elsewhere.")
    require(not state or state.is_dir() or not state.exists(), f"state={state} is a file; give a folder.")
    output = Output(out, setting(config, "overwrite", bool), [data, folder])

    stored = finished_run(folder)
    local = local_config(stored, configs, [text for text in arguments if key_of(text) == "device"])
    given = {key: value for key, value in config["mission"].items() if value is not None}
    reading = reading_settings({"mission": local["mission"] | {"telemetry_file": None} | given})
    local["mission"]["trust_pickles"] = setting(config, "mission.trust_pickles", bool)
    open_monitor = partial(Monitor, stored, local, setting(config, "trust", bool), reading=reading)
    if state is None:
        alarms = open_monitor().finish(data)
        _write(alarms, output)
        print(f"{_count(alarms)} of {stored.detector} on {data.name}: {out}")
        return

    with locked(state / FILE):
        monitor = open_monitor(state if (state / FILE).exists() else None)
        changes, alarms = monitor.update(data), monitor.alarms()
        # The state is saved last, so a job that is killed reports again what it may not have reported.
        _write(alarms, output)
        for channel, start, end in changes.itertuples(index=False):
            where = "" if channel is None else f" on {channel}"
            print(f"opened{where}: {start}" if pd.isna(end) else f"closed{where}: {start} to {end}")
        print(f"{_count(alarms)} of {stored.detector} so far, {alarms['end'].isna().sum():,} open: {out}")
        print(_progress(monitor), flush=True)
        monitor.save(state)


def _write(alarms: pd.DataFrame, output: Output) -> None:
    if output.path.suffix == ".csv":
        output.write_text(to_csv(alarms))
    else:
        with output.writing() as temporary:
            alarms.to_parquet(temporary, index=False)


def _count(alarms: pd.DataFrame) -> str:
    return f"{len(alarms):,} {'alarm' if len(alarms) == 1 else 'alarms'}"


def _progress(monitor: Monitor) -> str:
    judged = "No row is judged yet" if monitor.judged_until is None else f"Judged until {monitor.judged_until}"
    return f"{judged}; rows that wait for later ones: {monitor.waiting_rows:,}."
