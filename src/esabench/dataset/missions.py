"""Finding a mission: in place, in the data folder, simulated or downloaded."""

from pathlib import Path

from esabench.config.settings import Location
from esabench.console import note, warn
from esabench.data.mission import releases
from esabench.data.mission.mission import Mission
from esabench.errors import EsabenchError
from esabench.store.cache import Store

_DEMO = "demo-1"  # The number rises when the simulator's output changes.
_DEMO_SEED, _DEMO_DAYS = 0, 60


def on_disk(location: Location) -> Path | None:
    """Return the path that the user named, or the archive in the data folder, or None."""
    path = location.path
    if path is None and location.archive:
        path = releases.find(location.archive, location.data_folder)
    if path and location.archive:
        releases.require_version(path, location.archive, location.version)
    return path


def needs_download(location: Location) -> bool:
    return bool(location.archive) and on_disk(location) is None


def obtain(location: Location) -> Path:
    """Return the mission's folder or zip, after downloading or simulating it if need be."""
    path = on_disk(location)
    if path:
        return path
    if location.archive:
        from esabench.data.mission.download import fetch

        return fetch(location.archive, location.version, location.data_folder)
    if location.name == "demo":
        return Store(location.data_folder).get("missions", _DEMO, _simulate_demo, lambda folder: folder / "demo")
    raise EsabenchError(f"mission={location.name} needs mission.path=, a file, folder or zip; see docs/data.md.")


def _simulate_demo(folder: Path) -> None:
    from esabench.data.simulation.invented import invent
    from esabench.data.simulation.writer import write_mission

    note("Simulating the demo mission")
    write_mission(invent(_DEMO_SEED, _DEMO_DAYS), folder / "demo")


class Missions(dict[Location, Mission]):
    """The missions that one command has opened, so that its jobs read each one's tables once."""

    def __missing__(self, location: Location) -> Mission:
        self[location] = Mission(obtain(location), location.trust_pickles, reading=location.reading)
        _check_version_of_copy(self[location], location)
        return self[location]


def _check_version_of_copy(mission: Mission, location: Location) -> None:
    """An unpacked or repacked archive shows its version only in channels.csv, where version 2 adds a column."""
    if mission.simulated or not releases.has_published_size(location.archive, mission.size):
        return
    path = mission.source.path
    if path.is_file() and path.stat().st_size == releases.release(str(location.archive), location.version).size:
        return
    found = 2 if mission.catalog.has_categorical_column else 1
    if found != location.version:
        warn(
            f"{path} has the channels.csv of ESA-AD's version {found}, but mission.version is {location.version}; "
            f"it is used as it is. Set mission.version={found}, or move it away and fetch the other."
        )
