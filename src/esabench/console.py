"""Notes, warnings and progress. All go to standard error, which leaves standard output to results."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

_SECONDS_BETWEEN_LOG_LINES = 20

# Names come from users' files, so nothing printed is read as markup.
_console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
_warned: set[str] = set()
_shows_notes = True


@dataclass(frozen=True, eq=False)
class _Recording:
    is_exclusive: bool
    thread: threading.Thread = field(default_factory=threading.current_thread)
    warnings: list[str] = field(default_factory=list)


_recordings: list[_Recording] = []


def note(message: str) -> None:
    if _shows_notes:
        _console.print(message)


def warn(message: str, *, of_run: bool = True) -> None:
    """Print a warning, once a process: a benchmark reads the same mission for every job.

    The run that is being computed records it too. Pass `of_run=False` for what leaves no trace in a result, such as
    a damaged file that is built again.
    """
    if of_run:
        _record(message)
    if message not in _warned and not _console.quiet:
        _warned.add(message)
        _console.print(f"warning: {message}", style="yellow")


def _record(message: str) -> None:
    """The main thread's recordings hear its helpers too. A helper's hears only that helper, such as one channel's."""
    for each in _recordings[::-1]:
        if each.thread in (threading.current_thread(), threading.main_thread()):
            if message not in each.warnings:
                each.warnings.append(message)
            if each.is_exclusive:
                return


def warn_again(messages: Iterable[str]) -> None:
    """Raise the warnings that were recorded with a stored result."""
    for message in messages:
        warn(message)


@contextmanager
def recording(*, exclusive: bool = False) -> Iterator[list[str]]:
    """Yield a list that collects the block's warnings, printed or not. With `exclusive`, no outer block gets them."""
    own = _Recording(exclusive)
    _recordings.append(own)
    try:
        yield own.warnings
    finally:
        _recordings.remove(own)


@contextmanager
def quiet() -> Iterator[None]:
    """Print no notes, warnings or progress inside the block."""
    before = _console.quiet
    _console.quiet = True
    try:
        yield
    finally:
        _console.quiet = before


@contextmanager
def only_warnings() -> Iterator[None]:
    """Print no notes or progress inside the block, where another process draws one bar for many jobs."""
    global _shows_notes
    before, _shows_notes = _shows_notes, False
    try:
        yield
    finally:
        _shows_notes = before


def duration(seconds: float) -> str:
    """Return a time as text, in the largest unit of which it has at least two."""
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds:.1f} s"


def size(amount: float) -> str:
    """Return a number of bytes as text."""
    return f"{amount / 1e9:.1f} GB" if amount >= 1e9 else f"{amount / 1e6:.1f} MB"


class Task:
    """One piece of work: a bar on a terminal, and an occasional line in a log."""

    def __init__(self, bars: Progress, title: str, total: float, forecast: str) -> None:
        self._bars, self._title, self._total, self._forecast = bars, title, total, forecast
        self._id = bars.add_task(title, total=total, detail="")
        self._done, self._detail = 0.0, ""
        self._began = self._logged = time.monotonic()

    def advance(self, amount: float = 1, detail: str = "") -> None:
        self._done += amount
        self._detail = detail or self._detail
        self._bars.update(self._id, completed=self._done, detail=self._detail)
        elapsed = time.monotonic() - self._began
        if self._forecast and self._done and (elapsed > 3 or self._done >= self._total / 4):
            note(f"  {self._forecast} is expected to take {duration(elapsed * self._total / self._done)}.")
            self._forecast = ""
        if self._bars.disable and time.monotonic() - self._logged > _SECONDS_BETWEEN_LOG_LINES:
            self._logged = time.monotonic()
            note(f"  {self._title}: {self._done / max(self._total, 1):.0%} {self._detail}".rstrip())


@contextmanager
def progress(title: str, total: float, forecast: str = "") -> Iterator[Task]:
    """Yield a task to advance. If `forecast` names the work, its expected time is printed once its pace is known."""
    bars = Progress(
        TextColumn("  {task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.fields[detail]}", markup=False),
        console=_console,
        transient=True,
        disable=not (_console.is_terminal and _shows_notes),
    )
    with bars:
        yield Task(bars, title, total, forecast)
