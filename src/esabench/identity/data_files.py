"""Decides which of the files that a process opens are a plug-in's data."""

import re
import sys
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FrameType

from esabench.identity.libraries import is_standard
from esabench.identity.sources import PACKAGE, is_hidden

# Libraries read these formats in compiled code, which Python does not see. So a quoted name counts as a read.
_QUOTED_FILE = re.compile(
    r"""["']([^"'\n]+\.(?:parquet|feather|arrow|orc|csv|h5|hdf5|nc|safetensors|onnx|pt|pth|ubj|cbm))["']"""
)
_SYSTEM_FOLDERS = ("/proc", "/sys", "/dev", "/etc", "/usr/share/zoneinfo")
_stores: set[Path] = set()


def note_store(folder: Path) -> None:
    """Register a cache or a results folder, so that a stored model in it does not count as a plug-in's data."""
    _stores.add(folder.absolute())


def may_hold_data(folder: Path) -> bool:
    """Return whether a folder may hold a plug-in's data: it is not hidden, nor the system's or esabench's."""
    stores = [store for store in _stores if not Path.cwd().is_relative_to(store)]
    ignored = [*map(Path, _SYSTEM_FOLDERS), PACKAGE, *stores]
    return not is_hidden(folder.name) and not any(map(folder.is_relative_to, ignored))


def may_be_data(file: Path) -> bool:
    """Return whether a path may be a plug-in's data: it is no folder, bytecode, system file or cached file."""
    if "__pycache__" in file.parts or any(map(file.is_relative_to, _SYSTEM_FOLDERS)):
        return False
    is_cached = any(map(file.is_relative_to, _stores)) and (
        file.parent.name == "checkpoints" or any((folder / "entry.json").exists() for folder in file.parents)
    )
    return not is_cached and (file.is_file() or not file.exists())


def is_called_by_plug_in(own_files: Container[Path]) -> bool:
    """Return whether the user's code is opening a file, directly or through a library. For the audit hook only."""
    frame: FrameType | None = sys._getframe(2)
    while frame:
        file = frame.f_code.co_filename
        if file.startswith((f"{PACKAGE}/", "<frozen importlib")):
            return False
        if Path(file) in own_files or _is_users(file):
            return True
        frame = frame.f_back
    return True  # Only libraries are on the stack, as when a plug-in gives np.load to a thread pool.


def is_listed_by_plug_in(own_files: Container[Path]) -> bool:
    """Return whether the user's code is what lists a folder. Listings by libraries do not affect results."""
    frame: FrameType | None = sys._getframe(2)
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in ("os", "glob", "pathlib"):
        frame = frame.f_back
    return frame is not None and Path(frame.f_code.co_filename) in own_files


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
            elif path.is_dir() and setting and any(path.glob("*.safetensors")):  # A pretrained model.
                yield from [path / "config.json", *path.glob("*.safetensors")]
