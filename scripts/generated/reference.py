"""The reference, from the code's signatures and docstrings and from the comments in conf/."""

import dataclasses
import inspect
import pkgutil
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import esabench
from esabench import protocols, thresholds
from esabench.cli import COMMANDS
from esabench.conf_files import CONF, options
from esabench.config.components import parameters_of_class
from scripts.generated.docstrings import as_line, as_markdown

_OPENING = """# Reference

This page lists every command, key and public Python name. `scripts/manual` makes it from the code, and a test fails if
the two differ. The [tutorial](tutorial.md) explains the terms.

A command takes its settings as `key=value`, as in `esabench run detector=hbos detector.model.n_bins=20`. A list is
written `[a,b]`, and `null` means unset. A key that a detector's file does not have takes a plus, as in
`+detector.model.seed=1`. `--config-dir DIR` adds your own configs and modules, `-m` runs every combination of values
like `a=1,2`, and `--cfg job` prints the settings instead of running them; with `--resolve`, their values are filled in.
"""
_EXAMPLES_ASSUME = "The examples assume these lines. `help(esabench.Run.plot)` and the like show more of them."
SETUP = """import numpy as np
import pandas as pd
import esabench

train, test = esabench.load("mission=demo")
run = esabench.run("global_std3", "mission=demo", "keep_model=true")
"""
_SHARED = {
    "paths": "Keys for folders",
    "data": "Keys for data",
    "evaluation": "Keys for scoring",
    "launch": "Keys for launching",
    "series": "Keys for collections",
}
_TAKES_RUN_KEYS = ("benchmark", "doctor", "tune", "export")


@dataclasses.dataclass(frozen=True)
class Key:
    name: str
    default: str
    meaning: str


def keys_in(file: Path, prefix: str = "") -> list[Key]:
    """Return a config file's own keys, each with the comment on its line."""
    found, above = [], []
    for line in file.read_text("utf-8").partition("\nhydra:")[0].splitlines():
        choice = re.fullmatch(r"  - (\w+): (\S+) *(?:# (.*))?", line)
        if choice:
            found.append(Key(choice[1], choice[2], choice[3] or ""))
        parts = re.fullmatch(r"( *)(\w+):(.*?)(?: +# (.*))?", line)
        if not parts or parts[2] == "defaults":
            continue
        above = [*above[: len(parts[1]) // 2], parts[2]]
        default = parts[3].strip()
        if default.startswith("${") or default == "???":
            default = "the mission's"
        if default and parts[2] != "_target_":
            found.append(Key(prefix + ".".join(above), default, parts[4] or ""))
    return found


def _table(keys: list[Key]) -> list[str]:
    if not keys:
        return []
    rows = [f"| `{key.name}` | `{key.default}` | {key.meaning} |" for key in keys]
    return ["| key | default | meaning |", "|---|---|---|", *rows, ""]


def _link(title: str) -> str:
    return f"[{title.lower()}](#{title.lower().replace(' ', '-')})"


def _file_keys(name: str) -> list[str]:
    """Return the table of a config file's keys, and links to those of the files that it builds on."""
    file = CONF / f"{name}.yaml"
    bases = re.findall(r"^  - ([a-z]+)$", file.read_text("utf-8"), re.MULTILINE)
    links = [_link(_SHARED[base]) if base in _SHARED else f"keys of {_link(f'esabench {base}')}" for base in bases]
    if name in _TAKES_RUN_KEYS:
        links.append(f"keys of {_link('esabench run')}")
    also = [f"It also takes the {', and the '.join(links)}.", ""] if links else []
    return [*_table(keys_in(file)), *also]


def _commands() -> Iterator[str]:
    yield from ["## Commands", ""]
    for name, (summary, example) in COMMANDS.items():
        yield from [f"### esabench {name}", "", f"{summary} For example: `esabench {example}`", "", *_file_keys(name)]
        if name == "run":
            yield from ["`threshold=NAME` swaps the [threshold](#thresholds), and `metric=[a,b]` adds metrics.", ""]
        if name == "check":
            yield from [
                "It also takes `detector`, `threshold`, `post`, `seed` and `device`, as `esabench run` does.",
                "",
            ]
    for name, title in _SHARED.items():
        yield from [f"### {title}", "", *_file_keys(name)]


def _description(file: Path) -> str:
    return next(line for line in file.read_text("utf-8").splitlines() if "@package" not in line).lstrip("# ")


def _groups() -> Iterator[str]:
    for group, prefix in (("detector", "detector."), ("threshold", "threshold."), ("collection", "collection.")):
        yield from [f"## {group.capitalize()}s", ""]
        for name, file in options(group, [CONF]).items():
            text = file.read_text("utf-8")
            sentences = [_description(file)]
            for base in re.findall(r"^  - ([a-z]\w+)$", text, re.MULTILINE):
                sentences.append(f"Its other keys are those of `{base}`.")
            targets = re.findall(r"^ {0,2}_target_: (esabench\S+)", text, re.MULTILINE)
            if targets:
                sentences.append(f"It is made of {' and '.join(_made_with(target) for target in targets)}.")
            yield from [f"### {group}={name}", "", " ".join(sentences), "", *_table(keys_in(file, prefix))]
    yield from ["## Missions and experiments", "", "| choice | meaning |", "|---|---|"]
    for group in ("mission", "experiment"):
        for name, file in options(group, [CONF]).items():
            yield f"| `{group}={name}` | {_description(file)} |"
    yield ""


def _made_with(target: str) -> str:
    return f"`{target}({', '.join(parameters_of_class(pkgutil.resolve_name(target)))})`"


def _signature(thing: Callable[..., object]) -> str:
    """Return the arguments with their defaults, and without their types."""
    signature = inspect.signature(thing)
    kept = [each for each in signature.parameters.values() if each.name != "self" and not each.name.startswith("_")]
    bare = [each.replace(annotation=each.empty) for each in kept]
    return str(inspect.Signature(bare)).replace(", /", "")


def members_of(kind: type) -> dict[str, object]:
    """Return the public methods and properties that esabench defines on a class."""
    found: dict[str, object] = {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("esabench."):
            found |= {name: value for name, value in vars(base).items() if not name.startswith("_")}
    return {name: value for name, value in found.items() if inspect.isfunction(value) or _is_property(value)}


def _is_property(value: object) -> bool:
    return isinstance(value, property | cached_property)


def _named(name: str, thing: Callable[..., object], with_members: bool = True) -> Iterator[str]:
    yield from [f"### {name}", ""]
    is_made_by_users = not getattr(thing, "_is_protocol", False) and thing not in (
        esabench.EsabenchError,
        esabench.Monitor,
        esabench.Run,
    )
    if is_made_by_users:
        yield from [f"`{name.rpartition('.')[2]}{_signature(thing)}`", ""]
    yield from as_markdown(thing)
    if not isinstance(thing, type) or not with_members:
        return
    lines = []
    for member_name, member in members_of(thing).items():
        arguments = "" if _is_property(member) else _signature(member)
        lines.append(f"- `{member_name}{arguments}` {as_line(member)}".rstrip())
    if lines:
        yield from ["Members:", "", *lines, ""]


def _python() -> Iterator[str]:
    yield from ["## Python", "", _EXAMPLES_ASSUME, "", f"```python\n{SETUP}```", ""]
    for name in sorted(set(esabench.__all__) - {"thresholds"}, key=lambda each: (each[0].isupper(), each)):
        yield from _named(f"esabench.{name}", getattr(esabench, name))
    for name in thresholds.__all__:
        yield from _named(f"esabench.thresholds.{name}", getattr(thresholds, name), with_members=False)
    for name, thing in vars(protocols).items():
        is_ability = getattr(thing, "_is_protocol", False) and thing.__module__ == protocols.__name__
        if is_ability and name not in esabench.__all__:
            yield from _named(f"esabench.protocols.{name}", thing)


def reference() -> str:
    return "\n".join([_OPENING, *_commands(), *_groups(), *_python()])
