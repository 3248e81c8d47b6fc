"""Where the built-in configs are. Kept free of Hydra, so that help is instant."""

from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries conf/ inside the package; a checkout has it at the top.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


def options(group: str, folders: list[Path]) -> dict[str, Path]:
    """A group's config files by name."""
    return {file.stem: file for folder in folders for file in sorted((folder / group).glob("*.yaml"))}


@cache
def built_in_options(group: str) -> set[str]:
    return set(options(group, [CONF]))
