"""A collection's series as missions, and a benchmark's jobs on each of them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from esabench.config import components
from esabench.config.composing import Config, Configs
from esabench.config.overrides import expand_sweeps, flattened, key_of, override
from esabench.config.settings import Location, path_setting, setting
from esabench.data.collections.series import Files, Series, StoredMission
from esabench.data.collections.writer import SeriesSummary, describe_mission, write_series
from esabench.errors import EsabenchError, first_line, require, suggestion
from esabench.experiments.launch import Planned, Planner
from esabench.files import digest, read_json, slug, write_json_in_place
from esabench.identity import keys
from esabench.locks import locked
from esabench.protocols import Reader
from esabench.store.cache import Store
from esabench.threads import thread_count

_MOST_WORKERS = 8
_DATA_KEYS = ("mission.", "channels", "score_channels", "edge_events", "metric", "bootstrap.")


@dataclass(frozen=True)
class CollectedSeries:
    """One series, ready to run."""

    name: str
    path: Path
    description: SeriesSummary

    def settings(self, collection: str, variant: list[str]) -> dict[str, object]:
        """Return the keys of `run` that make it a job's mission."""
        own = self.description
        return {
            "mission.name": f"{collection}-{self.name}",
            "mission.path": str(self.path),
            "mission.test_start": own.test_start,
            "edge_events": "clip",  # The rule that leaves such an event out is ESA-ADB's alone.
            "part_of": {"collection": collection, "series": self.name, "group": own.group, "variant": variant},
        }


class Collection:
    """The series that a command's `collection` keys choose. `shared` are the overrides for all of its jobs."""

    def __init__(self, configs: Configs, config: Config, shared: Sequence[str]) -> None:
        require(config["collection"]["reader"], "Name the kind of collection too, as in collection=folder.")
        for text in shared:
            require(
                key_of(text) not in ("mission", "mission.path", "mission.name"),
                f"{key_of(text)}= does not go with collection=; leave out one of them.",
            )
        self._configs, self._config = configs, config
        self.name: str = setting(config, "collection.name", str)
        self.workers: int = setting(config, "collection.workers", int, optional=True, least=1)
        self.workers = self.workers or min(thread_count(), _MOST_WORKERS)
        self._files = Files(path_setting(config, "collection.path"))
        reader_settings = flattened(config["collection"]["reader"], "collection.reader.")
        self.variant = [f"collection.path={self._files.path}", *(f"{key}={value}" for key, value in reader_settings)]
        """Runs are pooled only if they agree in these settings and in those of their data."""
        self._reader: Reader = components.build(
            "reader", config["collection"]["reader"], None, "cpu", "collection.reader"
        )
        data_keys = [text for text in shared if key_of(text).startswith(("paths.", "mission."))]
        self._location = Location.of(configs.resolve("run", ["mission=custom", *expand_sweeps(data_keys)[0]]))
        self._cache = Store(self._location.data_folder)
        self._files.reading = self._location.reading

    def members(self) -> list[CollectedSeries]:
        """Return the chosen series. Each is read only if the files, or the reader, have changed since it last was."""
        reader = components.identity_of(self._config["collection"]["reader"], None)
        stamp = keys.collection_key(reader, [self._files.stamp(), asdict(self._location.reading)])
        return [self._member(name, stamp) for name in self._chosen_names()]

    def _chosen_names(self) -> list[str]:
        with components.blamed_on(components.class_name(self._reader)):
            names = list(dict.fromkeys(str(name) for name in self._reader.names(self._files)))
        require(names, f"{self._files.path} holds no series of {self.name}; check collection.path.")
        wanted = setting(self._config, "collection.series", list, str, int, optional=True)
        if wanted is None:
            return names
        chosen = set()
        for pattern in map(str, wanted if isinstance(wanted, list) else [wanted]):
            matching = [name for name in names if name == pattern or fnmatchcase(name, pattern)]
            if not matching:
                raise EsabenchError(f"Unknown series '{pattern}'. {suggestion(pattern, names)}")
            chosen.update(matching)
        require(chosen, "collection.series is empty; name some series, or leave it out.")
        return [name for name in names if name in chosen]

    def _member(self, name: str, stamp: str) -> CollectedSeries:
        """Return a series from the cache. It keeps its folder when its files change, so new runs supersede old."""
        folder = self._cache.path("series", f"{slug(name)}-{digest(str(self._files.path), self.name, name)}")

        def build(temporary: Path) -> None:
            series = self._read(name)
            if isinstance(series, StoredMission):
                description = describe_mission(series, name, self._location.reading)
            else:
                description = write_series(series, name, temporary / "mission")
            write_json_in_place(temporary / "series.json", {"stamp": stamp, "description": asdict(description)})

        with locked(folder):
            if not self._cache.is_usable(folder) or read_json(folder / "series.json")["stamp"] != stamp:
                self._cache.write(folder, build)
            description = SeriesSummary(**read_json(folder / "series.json")["description"])
        return CollectedSeries(name, Path(description.path or folder / "mission"), description)

    def _read(self, name: str) -> Series | StoredMission:
        target = components.class_name(self._reader)
        try:
            with components.blamed_on(target):
                series = self._reader.read(self._files, name)
        except (ValueError, EOFError) as error:
            if isinstance(error, EsabenchError) or not components.is_built_in(target):
                raise
            raise EsabenchError(
                f"The series '{name}' in {self._files.path} cannot be read ({first_line(error)}); get it again, "
                "or leave it out with collection.series=[...]."
            ) from error
        require(isinstance(series, Series | StoredMission), f"{target}.read must return an esabench.Series.")
        return series


def jobs_on(
    planner: Planner, collection: Collection, members: Sequence[CollectedSeries], templates: Sequence[list[str]]
) -> list[Planned]:
    """Return a job for each template and series. A key that the user has set overrides the series' own."""
    jobs = []
    for template in templates:
        taken = {key_of(text) for text in template}
        variant = collection.variant + [text.lstrip("+") for text in template if _changes_data_or_scoring(text)]
        settings = [
            {key: value for key, value in member.settings(collection.name, variant).items() if key not in taken}
            for member in members
        ]
        lines = [[*template, *(override(key, value) for key, value in own.items())] for own in settings]
        # Composing is slow, so the first series' config is copied for all, if that gives the last one's correctly.
        first, last = planner.plan(lines[0]), planner.plan(lines[-1])
        can_copy = _with_settings(first.job.config, settings[-1]) == last.job.config
        for own, line in zip(settings, lines):
            if can_copy:
                jobs.append(planner.like(first, line, _with_settings(first.job.config, own)))
            else:
                jobs.append(planner.plan(line))
    return jobs


def _changes_data_or_scoring(text: str) -> bool:
    """Return whether an override changes the series' rows, or how they are scored."""
    if text == override("channels", "full") or key_of(text) == "mission.causal":  # Typed or not, these mean the same.
        return False
    return key_of(text).startswith(_DATA_KEYS)


def _with_settings(config: Config, settings: dict[str, object]) -> Config:
    changed = config | {"mission": dict(config["mission"])}
    for key, value in settings.items():
        if key.startswith("mission."):
            changed["mission"][key.removeprefix("mission.")] = value
        else:
            changed[key] = value
    return changed
