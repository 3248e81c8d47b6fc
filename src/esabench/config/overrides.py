"""Reading and writing Hydra's `key=value` overrides."""

import itertools
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from esabench.data.formats.containers import table_suffix
from esabench.errors import EsabenchError, require

_PATH_KEYS = (
    "collection.path",
    "mission.path",
    "paths.data",
    "paths.results",
    "alarms",
    "labels",
    "out",
    "like",
    "run",
    "data",
)
_DATE_KEYS = ("start", "end", "mission.start", "mission.end", "mission.test_start", "mission.validation_start")
_TEXT_KEYS = ("mission.label_column", "mission.time_column", "mission.time_format", "mission.telemetry_file", "name")
_NAME_LISTS = (
    "collection.series",
    "channels",
    "score_channels",
    "mission.monotonic",
    "mission.lightweight",
    "mission.telecommands",
)


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def partition(overrides: Sequence[str], keys: Collection[str]) -> tuple[list[str], list[str]]:
    """Return the overrides that lie under some top-level keys, and the rest."""
    own = [text for text in overrides if key_of(text).split(".")[0] in keys]
    return own, [text for text in overrides if text not in own]


def override(key: str, value: object) -> str:
    return f"{key}={_written(value)}"


def _sweep(key: str, values: Sequence[object]) -> str:
    return f"{key}={','.join(map(_written, values))}"


def _written(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{_written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_written, value)) + "]"
    if isinstance(value, str):
        return str(QuotedString(value.replace("${", r"\${"), Quote.single).with_quotes())
    return json.dumps(value)


def flattened(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the leaves of a config, under dotted keys."""
    for key, value in config.items():
        if isinstance(value, Mapping) and value:
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def as_typed(argument: str) -> str:
    """Return a user's argument with paths and names quoted: Hydra's grammar refuses accents, `~` and parentheses."""
    left, equals, value = argument.partition("=")
    require(equals or left.startswith("~"), f"'{argument}' is not a setting; write it as key=value.")
    key = key_of(argument)
    if is_label(key):
        return f"{left}={_typed_label(value)}"
    if value == "null" or re.fullmatch(r"'.*'|\".*\"", value):
        return argument
    if key in _PATH_KEYS:
        require(value, f"{key} is empty; give a path.")
        whole, parts = Path(value).expanduser(), [Path(part).expanduser() for part in value.split(",") if part]
        is_sweep = len(parts) > 1 and all(part.exists() for part in parts) and not whole.exists()
        return _sweep(left, [str(path) for path in (parts if is_sweep else [whole])])
    if key in _DATE_KEYS:
        dates = [part.strip() for part in value.split(",")]
        # The commas in `Jan 5, 2024` and in `12:00:00,5` part no dates.
        is_sweep = any(all(re.fullmatch(form, date) for date in dates) for form in (r"\d{4}\D.*|null", r"[\d.]+|null"))
        return _sweep(left, [None if date == "null" else date for date in dates] if is_sweep else [value])
    if key in _TEXT_KEYS:
        return override(left, value)
    names = re.fullmatch(r"\[([^\[\]'\"]+)\]", value)
    if key in _NAME_LISTS and names:
        return override(left, [name.strip() for name in names[1].split(",")])
    return argument


def is_label(key: str) -> bool:
    return re.fullmatch(r"(overrides\.[^.]+\.)?label", key) is not None


def _typed_label(text: str) -> str:
    """Return a label in quotes. It is never a sweep, and only `${KEY}` has a meaning. `null` is the empty label."""
    if re.fullmatch(r"'[^']*'|\"[^\"]*\"", text):
        text = text[1:-1]
    elif text == "null":
        text = ""
    return str(QuotedString(re.sub(r"(?<!\\)\$\{(?![\w.]+\})", r"\\${", text), Quote.single).with_quotes())


def read_arguments(arguments: Sequence[str]) -> list[str]:
    """Return a user's arguments as Hydra's overrides. `metric=[a,b]` puts each of those files under `metrics.own`."""
    overrides = ["mission=custom"] if _names_only_a_table(arguments) else []
    for argument in arguments:
        if key_of(argument) != "metric":
            overrides.append(as_typed(argument))
            continue
        for name in re.findall(r"[^\[\], ]+", argument.partition("=")[2]):
            require(re.fullmatch(r"[A-Za-z_]\w*", name), f"metric: '{name}' must be made of letters, digits and _.")
            overrides.append(f"+metric@metrics.own.{name}={name}")
    return overrides


@cache
def parsed_override(text: str) -> Override:
    """Return an override as Hydra reads it. The jobs of a benchmark repeat the same few."""
    return OverridesParser.create().parse_override(text)


def _names_only_a_table(arguments: Sequence[str]) -> bool:
    """Return whether `mission.path` is one table and no mission is chosen. Such a file can only be the user's own."""
    values = {key_of(argument): argument.partition("=")[2].strip("'\"") for argument in arguments}
    if values.keys() & {"mission", "missions", "experiment"}:
        return False
    return table_suffix(values.get("mission.path", "")) is not None


def expand_sweeps(overrides: Sequence[str]) -> list[list[str]]:
    """Return every combination of the values of overrides like `a=1,2` and `b=range(3)`."""
    alternatives = []
    for text in overrides:
        try:
            parsed = parsed_override(text)
        except HydraException as error:
            raise EsabenchError(
                f"Cannot read '{text}'; write a list as [a,b], and put a value with special characters in quotes."
            ) from error
        if parsed.is_discrete_sweep():
            values = parsed.sweep_string_iterator()
            alternatives.append([f"{parsed.get_key_element()}={value}" for value in values])
        else:
            require(not parsed.is_sweep_override(), f"'{text}' has no list of values; use a,b,c or range(...).")
            alternatives.append([text])
    return [list(combination) for combination in itertools.product(*alternatives)]
