"""Where a run came from: its plug-ins' source, their git commit, and the installed packages."""

import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

from esabench.identity.job import JobCode


@dataclass(frozen=True)
class Commit:
    commit: str
    dirty: bool
    """Whether the plug-ins' files, or with no plug-in any tracked file, differ from that commit."""


@dataclass(frozen=True)
class Provenance:
    sources: dict[str, bytes]
    """The user's files, by their paths from the top of their packages."""
    git: Commit | None

    @classmethod
    def of(cls, code: JobCode, command: str) -> "Provenance":
        """Read the sources and the commit. Call this before the job runs, since a file may be edited meanwhile."""
        files = {name: file for part in code.components for name, file in part.source_files.items()}
        script = getattr(sys.modules["__main__"], "__file__", None)
        if script and any(name.startswith("__main__.") for name in code.detector_code):
            files["__main__.py"] = Path(script).absolute()
        sources = {name: file.read_bytes() for name, file in files.items() if file.is_file()}
        return cls(sources, _commit(tuple(files.values()), command))

    def write(self, sources: Path, requirements: Path) -> None:
        """Copy the user's files into the folder `sources`, and list the installed packages in `requirements`."""
        for name, text in self.sources.items():
            (sources / name).parent.mkdir(parents=True, exist_ok=True)
            (sources / name).write_bytes(text)
        requirements.write_text("".join(f"{name}=={found}\n" for name, found in packages().items()), "utf-8")


@cache
def _commit(files: tuple[Path, ...], command: str) -> Commit | None:
    """Return the git commit of the first file's repository, or of the working directory's if there is no file.

    `command` is only part of the cache's key, so that git is asked once for each command.
    """

    def git(*words: str) -> str:
        folder = files[0].parent if files else Path.cwd()
        arguments = ["git", "--no-optional-locks", *words]
        return subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=True).stdout.strip()

    try:
        commit, top = git("rev-parse", "HEAD", "--show-toplevel").splitlines()
        inside = [str(file.resolve()) for file in files if file.resolve().is_relative_to(top)]
        changes = git("status", "--porcelain", *(["--", *inside] if inside else ["--untracked-files=no"]))
    except (OSError, subprocess.CalledProcessError):  # There is no git, or no repository.
        return None
    return Commit(commit, bool(changes))


@cache
def packages() -> dict[str, str]:
    """Return the version of each installed package."""
    found: dict[str, str] = {}
    for each in distributions():
        metadata = each.metadata
        found.setdefault(str(metadata["Name"]), str(metadata["Version"]))
    return dict(sorted(found.items()))
