"""Ending processes, so that none is left behind."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


class Terminated(KeyboardInterrupt):
    """SIGTERM has arrived. Whatever tidies up after Ctrl-C does so after this too."""


def interrupt_again(ignored: "sys.UnraisableHookArgs") -> None:
    """Serve as `sys.unraisablehook`. Python ignores an interrupt that lands in a finalizer, so it is sent once more."""
    if isinstance(ignored.exc_value, KeyboardInterrupt):
        number = signal.SIGTERM if isinstance(ignored.exc_value, Terminated) else signal.SIGINT
        threading.Timer(0.1, os.kill, (os.getpid(), number)).start()
    else:
        sys.__unraisablehook__(ignored)


def kill_descendants(pid: int, itself: bool = False) -> None:
    """Kill everything that a process has started, and the process too if `itself`."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        descendants = process.children(recursive=True)
        for each in [process, *descendants] if itself else descendants:
            with suppress(psutil.NoSuchProcess):
                each.kill()


@contextmanager
def on_signal(number: signal.Signals, action: Callable[[], None]) -> Iterator[None]:
    """Call `action` when a signal arrives. A process forked from this one still ends on it, as its owner expects."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    owner = os.getpid()

    def handle(*_: object) -> None:
        if os.getpid() == owner:
            action()
        else:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    before = signal.signal(number, handle)
    try:
        yield
    finally:
        signal.signal(number, before)
