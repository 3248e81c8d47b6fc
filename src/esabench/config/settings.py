"""Checked, typed settings from a resolved config."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from esabench.data.formats.calendars import DAY_FIRST, MONTH_FIRST
from esabench.data.formats.numbers import COMMA, POINT
from esabench.data.formats.reading import AS_IT_COMES, Reading
from esabench.data.formats.times import DAY, UNITS, instant_like_files, iso, span
from esabench.errors import EsabenchError, first_line, require, require_known
from esabench.post.processing import PostProcessing

Group = TypeVar("Group")

USUAL_STEP = 0
"""The period that stands for the usual time between a mission's samples, until they have been read."""

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", list: "a list like [a,b]"}


def setting(
    config: Mapping[str, Any], key: str, *kinds: type, optional: bool = False, least: float | None = None
) -> Any:
    """Return the value under a dotted key, which must be of one of `kinds`."""
    value: Any = config
    for part in key.split("."):
        require(isinstance(value, Mapping), f"{key.rpartition('.')[0]} is a group of keys; set one, such as {key}.")
        value = value.get(part)
    if value is None:
        require(optional, f"{key} is needed; add {key}=...")
    else:
        check_kind(key, value, *kinds)
        require(least is None or value >= least, f"{key} must be at least {least}, not {value}.")
    return value


def check_kind(key: str, value: Any, *kinds: type) -> None:
    if type(value) not in kinds and not (type(value) is int and float in kinds):
        wanted = " or ".join(_KINDS.get(kind, f"a {kind.__name__}") for kind in kinds)
        raise EsabenchError(f"{key} must be {wanted}, not {value!r}.")


def path_setting(config: Mapping[str, Any], key: str) -> Path:
    return Path(setting(config, key, str)).expanduser().absolute()


def seed_setting(config: Mapping[str, Any]) -> int | None:
    seed: int | None = setting(config, "seed", int, optional=True, least=0)
    require((seed or 0) < 2**32, f"seed must be below {2**32}.")
    return seed


def label_setting(config: Mapping[str, Any]) -> str | None:
    """Return the label to give. It is empty to remove one, and None to keep it."""
    if config.get("label") is None:
        return None
    label = str(config["label"]).strip()  # A label that is only ${KEY} has that key's type.
    is_text = not any(unicodedata.category(letter) in ("Cc", "Cs") for letter in label)
    require(is_text, f"label must be one line of text, not {label!a}.")
    return label


def seeds_setting(config: Mapping[str, Any], overrides: Sequence[str]) -> list[int]:
    """Return the distinct `seeds`, which may be none. The command's `overrides` must not have a `seed` beside them."""
    from esabench.config.overrides import key_of  # It imports Hydra, which `esabench.score` does without.

    given = setting(config, "seeds", list, int, optional=True)
    seeds = [given] if isinstance(given, int) else given or []
    require(not seeds or "seed" not in map(key_of, overrides), "Give seed= or seeds=, and not both.")
    return list(dict.fromkeys(int(seed_setting({"seed": seed}) or 0) for seed in seeds))


def reading_settings(config: Mapping[str, Any]) -> Reading:
    reading = Reading(
        **{key.name: setting(config, f"mission.{key.name}", str, optional=True) for key in fields(Reading)}
    )
    if reading.decimal is not None:
        require_known("mission.decimal", reading.decimal, (POINT, COMMA))
    if reading.time_format is not None and "%" in reading.time_format:
        try:
            pd.to_datetime(["?"], format=reading.time_format, errors="coerce")
        except (ValueError, re.error) as error:
            raise EsabenchError(f"mission.time_format is no pattern for strptime ({first_line(error)}).") from error
    elif reading.time_format is not None:
        require_known("mission.time_format", reading.time_format, (DAY_FIRST, MONTH_FIRST, *UNITS))
    return reading


@dataclass(frozen=True)
class Location:
    """Where a mission is, or is to come from."""

    name: str
    path: Path | None
    archive: str | None
    version: int
    trust_pickles: bool
    data_folder: Path
    reading: Reading = AS_IT_COMES

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Location":
        has_path = setting(config, "mission.path", str, optional=True)
        return cls(
            setting(config, "mission.name", str),
            path_setting(config, "mission.path") if has_path else None,
            setting(config, "mission.archive", str, optional=True),
            setting(config, "mission.version", int),
            setting(config, "mission.trust_pickles", bool),
            path_setting(config, "paths.data"),
            reading_settings(config),
        )


@dataclass(frozen=True)
class Resampling:
    period: int
    start: int | None
    end: int | None
    monotonic: tuple[str, ...]
    causal: bool

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Resampling":
        is_own_data = not setting(config, "mission.archive", str, optional=True)
        given = setting(config, "mission.period", str, int, float, optional=is_own_data)
        period = USUAL_STEP
        if given is not None:
            period = span(given, "mission.period")
            require(period > 0, "mission.period must be longer than 0; write it like 30s.")
        monotonic = tuple(sorted(map(str, setting(config, "mission.monotonic", list))))
        start, end = _instant(config, "mission.start"), _instant(config, "mission.end")
        return cls(period, start, end, monotonic, bool(setting(config, "mission.causal", bool, optional=True)))


@dataclass(frozen=True)
class Split:
    """The model trains up to `training_end` and is scored from `test_start`, to `test_end` if there is one."""

    training_end: int
    validation_start: int | None
    test_start: int
    test_end: int | None = None

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Split":
        given = setting(config, "mission.test_start", str, int, float)
        test_start = training_end = _mission_date(config, given, "mission.test_start")
        validation_start = _instant(config, "mission.validation_start")
        phase = setting(config, "phase", str, optional=True)
        if phase is not None:
            phases = setting(config, "mission.phases", dict)
            require_known("phase", phase, phases)
            check_kind(f"mission.phases.{phase}", phases[phase], list)
            require(len(phases[phase]) == 2, f"mission.phases.{phase} must be [validation starts, training ends].")
            validation, end = (_mission_date(config, date, f"mission.phases.{phase}") for date in phases[phase])
            training_end = min(end, test_start)
            validation_start = validation if validation_start is None else validation_start
        require(
            validation_start is None or validation_start < training_end,
            f"Validation must start before training ends ({iso(training_end)}); set mission.validation_start.",
        )
        require_known("split", config["split"], ("test", "validation"))
        if config["split"] == "test":
            return cls(training_end, validation_start, test_start)
        if validation_start is None:
            raise EsabenchError("split=validation needs a date; set mission.validation_start.")
        return cls(validation_start - 1, None, validation_start, training_end)


@dataclass(frozen=True)
class Refitting:
    """`refit_every` and `refit_on`, in nanoseconds."""

    every: int
    on: int | None

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Refitting | None":
        every, on = (setting(config, key, str, int, float, optional=True) for key in ("refit_every", "refit_on"))
        if every is None:
            require(on is None, "refit_on is the span that each refit learns from; add refit_every, such as 30d.")
            return None
        return cls(span(every, "refit_every"), None if on is None else span(on, "refit_on"))


def post_settings(config: Mapping[str, Any]) -> PostProcessing:
    def length(name: str) -> int:
        value = setting(config, f"post.{name}", str, int, float, optional=True)
        nanoseconds = span(value or 0, f"post.{name}")
        require(nanoseconds <= 3650 * DAY, f"post.{name} must be at most 3650 days.")
        return nanoseconds

    delay = length("memory_delay") if setting(config, "post.memory", bool) else None
    return PostProcessing(length("merge_gap"), length("min_length"), length("hold"), delay, length("lead"))


def _instant(config: Mapping[str, Any], key: str) -> int | None:
    value = setting(config, key, str, int, float, optional=True)
    return None if value is None else _mission_date(config, value, key)


def _mission_date(config: Mapping[str, Any], value: object, key: str) -> int:
    return instant_like_files(value, key, reading_settings(config).time_format)


def group_setting(config: Mapping[str, Any], key: str, kind: type[Group]) -> Group:
    """Return a group of keys as the dataclass `kind`, whose defaults show each one's type."""
    types = {name: type(default) for name, default in vars(kind()).items()}
    return kind(**{name: own(setting(config, f"{key}.{name}", own)) for name, own in types.items()})


class JobSettings:
    """A job's settings, checked without touching the data."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.config = config
        self.location, self.resampling, self.split = Location.of(config), Resampling.of(config), Split.of(config)
        self.post, self.refitting = post_settings(config), Refitting.of(config)
        self.seed, self.label = seed_setting(config), label_setting(config)
        self.device: str = setting(config, "device", str)
        is_device = re.fullmatch(r"auto|cpu|cuda(:\d+)?", self.device)
        require(is_device, f"device must be auto, cpu or cuda:N, not '{self.device}'.")
        limit = setting(config, "timeout", str, int, float, optional=True)
        self.timeout: float | None = span(limit, "timeout") / 1e9 if isinstance(limit, str) else limit  # In seconds.
        require(self.timeout is None or self.timeout > 0, "timeout must be longer than 0; write it like 2h.")
        self.results = path_setting(config, "paths.results")
        self.metric_configs: dict[str, Any] = setting(config, "metrics.own", dict, optional=True) or {}
        self.force = bool(setting(config, "force", bool, optional=True))
        self.keep_model = bool(setting(config, "keep_model", bool, optional=True))
