"""`esabench fetch`."""

from esabench.config.composing import Configs
from esabench.config.settings import Location
from esabench.dataset.missions import obtain
from esabench.errors import require


def main(configs: Configs, arguments: list[str]) -> None:
    location = Location.of(configs.resolve("fetch", arguments))
    path = obtain(location)
    require(path.exists(), f"{path} does not exist; check mission.path.")
    print(f"{location.name} is at {path}")
