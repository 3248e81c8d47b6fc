"""`esabench simulate`."""

import shlex

from esabench.config.composing import Config, Configs
from esabench.config.settings import path_setting, seed_setting, setting
from esabench.data.formats.times import DAY, iso, span
from esabench.data.simulation import invented
from esabench.data.simulation.blueprint import Blueprint
from esabench.data.simulation.replica import replicate
from esabench.data.simulation.writer import write_mission
from esabench.errors import require
from esabench.store.owned import Output


def main(configs: Configs, arguments: list[str]) -> None:
    config = configs.resolve("simulate", arguments)
    out, seed = path_setting(config, "out"), seed_setting(config) or 0
    blueprint, keys = _replica(configs, config, seed) if config["like"] else _invented(config, seed)
    if out.suffix == ".zip":
        like = path_setting(config, "like") if config["like"] else None
        with Output(out, setting(config, "overwrite", bool), [like]).writing() as file:
            samples = write_mission(blueprint, file)
    else:
        samples = write_mission(blueprint, out)
    keys.insert(1, f"mission.path={config['out']}")
    print(f"Wrote {samples:,} simulated samples to {out}. To rank detectors on them:")
    print(f"  esabench benchmark {shlex.join(keys)}")


def _invented(config: Config, seed: int) -> tuple[Blueprint, list[str]]:
    days = setting(config, "days", int, least=4)
    require(days <= 7300, "days must be at most 7300.")
    require(config["scale"] == 1, "scale shrinks a replica; add like=, or set days= instead.")
    blueprint = invented.invent(seed, days)
    return blueprint, _custom_keys(blueprint, "30s")


def _replica(configs: Configs, config: Config, seed: int) -> tuple[Blueprint, list[str]]:
    scale = setting(config, "scale", float)
    require(0 < scale <= 1, f"scale must lie above 0 and up to 1, not {scale}.")
    mission1 = configs.resolve("run", ["mission=mission1"])["mission"]
    blueprint = replicate(path_setting(config, "like"), seed, scale, mission1["monotonic"])
    period = f"{round(span(mission1['period'], 'mission.period') / 1e9 / scale)}s"
    is_mission1 = {*mission1["monotonic"], *mission1["lightweight"]} <= {plan.name for plan in blueprint.channels}
    if is_mission1 and [iso(blueprint.start)[:10], iso(blueprint.end)[:10]] == [mission1["start"], mission1["end"]]:
        return blueprint, ["mission=mission1", f"mission.period={period}", "detectors=classical"]
    return blueprint, _custom_keys(blueprint, period)


def _custom_keys(blueprint: Blueprint, period: str) -> list[str]:
    middle = blueprint.start + (blueprint.end - blueprint.start) // DAY // 2 * DAY
    monotonic = [plan.name for plan in blueprint.channels if plan.kind == "monotonic"]
    return [
        "mission=custom",
        f"mission.period={period}",
        f"mission.test_start={iso(middle)[:10]}",
        f"mission.monotonic=[{','.join(monotonic)}]",
    ]
