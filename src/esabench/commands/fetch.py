"""`esabench fetch`."""

from esabench.errors import require
from esabench.pipeline.config import Configs
from esabench.pipeline.missions import obtain
from esabench.pipeline.settings import Location


def main(configs: Configs, arguments: list[str]) -> None:
    location = Location.of(configs.resolve("fetch", arguments))
    path = obtain(location)
    require(path.exists(), f"{path} does not exist; check mission.path.")
    print(f"{location.name} is at {path}")
