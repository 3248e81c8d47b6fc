"""Finding a mission: in place, in the data folder, simulated or downloaded."""

from pathlib import Path

from esabench.console import note
from esabench.data import download
from esabench.data.mission import Mission
from esabench.errors import EsabenchError
from esabench.pipeline.settings import Location
from esabench.pipeline.store import Store

_DEMO = "demo-1"  # The number rises when the simulator's output changes.
_DEMO_SEED, _DEMO_DAYS = 0, 60


def needs_download(location: Location) -> bool:
    return not (location.path or not location.archive or download.find(location.archive, location.data_folder))


def obtain(location: Location) -> Path:
    if location.path:
        return location.path
    if location.archive:
        found = download.find(location.archive, location.data_folder)
        return found or download.fetch(location.archive, location.version, location.data_folder)
    if location.name == "demo":
        return Store(location.data_folder).get("missions", _DEMO, _simulate_demo, lambda folder: folder / "demo")
    raise EsabenchError(f"mission={location.name} needs mission.path=, a folder or zip; see docs/data.md.")


def _simulate_demo(folder: Path) -> None:
    from esabench.data.simulation.invented import invent
    from esabench.data.simulation.writer import write_mission

    note("Simulating the demo mission")
    write_mission(invent(_DEMO_SEED, _DEMO_DAYS), folder / "demo")


class Missions(dict[Location, Mission]):
    """The missions that one command has opened, so that its jobs read each one's tables once."""

    def __missing__(self, location: Location) -> Mission:
        self[location] = Mission(obtain(location), location.trust_pickles)
        return self[location]
