"""Telling which of the files that a process opens are a plug-in's data."""

import re
import sys
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FrameType

from esabench.identity.libraries import is_standard
from esabench.identity.sources import PACKAGE

# Libraries read these formats in compiled code, which Python does not see. So a quoted name counts as a read.
_QUOTED_FILE = re.compile(
    r"""["']([^"'\n]+\.(?:parquet|feather|arrow|orc|csv|h5|hdf5|nc|safetensors|onnx|pt|pth|ubj|cbm))["']"""
)
_OF_THE_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr/share/zoneinfo")
_caches: set[Path] = set()


def note_cache(folder: Path) -> None:
    """A plug-in's `load` reads from the cache what its `save` wrote, and that is no data of its own."""
    _caches.add(folder.absolute())


def may_be_data(file: Path) -> bool:
    if "__pycache__" in file.parts or any(map(file.is_relative_to, _OF_THE_SYSTEM)):
        return False
    is_cached = any(map(file.is_relative_to, _caches)) and (
        file.parent.name == "checkpoints" or any((folder / "entry.json").exists() for folder in file.parents)
    )
    return not is_cached and (file.is_file() or not file.exists())


def is_called_by_plug_in(own_files: Container[Path]) -> bool:
    """Return whether the caller of the audit hook, seen through any libraries, is the user's code and not ours."""
    frame: FrameType | None = sys._getframe(2)
    while frame:
        file = frame.f_code.co_filename
        if file.startswith((f"{PACKAGE}/", "<frozen importlib")):
            return False
        if Path(file) in own_files or _is_users(file):
            return True
        frame = frame.f_back
    return True  # A pool's thread that was handed a library's function, such as np.load.


@cache
def _is_users(file: str) -> bool:
    return not file.startswith("<") and not is_standard(Path(file)) and "-packages/" not in file


def quoted_in(source: Path) -> Iterator[Path]:
    """Yield the data files that a module's text names, in the working directory or beside the module."""
    with suppress(OSError):
        for name in _QUOTED_FILE.findall(source.read_text("utf-8", "replace")):
            yield from named_by(name)
            yield from named_by(str(source.parent / name))


def named_by(setting: object) -> Iterator[Path]:
    """Yield the files that a setting names, at any depth."""
    if isinstance(setting, dict | list):
        for each in setting.values() if isinstance(setting, dict) else setting:
            yield from named_by(each)
    elif isinstance(setting, str):
        with suppress(OSError, RuntimeError):  # Most text is no path.
            path = Path(setting).expanduser()
            if path.is_file():
                yield path
            elif path.is_dir() and path.suffix == ".parquet":  # A table in several parts.
                yield from (file for file in path.rglob("*") if file.is_file())
