"""The error that users can mend, and the wording shared by its messages."""

import difflib
import errno
from collections.abc import Collection, Iterable


class EsabenchError(ValueError):
    """Bad input or settings. The message is one line: what, where, and how to fix it."""


def suggestion(name: object, options: Iterable[object]) -> str:
    """'Did you mean ...?' for the option nearest to `name`, or a few options if none is near."""
    names = {str(option).lower(): str(option) for option in options}
    if nearest := difflib.get_close_matches(str(name).lower(), names, n=1):
        return f"Did you mean '{names[nearest[0]]}'?"
    return f"Choose from: {listing(names.values())}." if names else "There are none."


def listing(names: Iterable[object], most: int = 12) -> str:
    items = [str(name) for name in names]
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def require_known(kind: str, name: object, options: Collection[object]) -> None:
    if name not in list(options):
        raise EsabenchError(f"Unknown {kind} '{name}'. {suggestion(name, options)}")


def require(condition: object, message: str) -> None:
    if not condition:
        raise EsabenchError(message)


def first_line(error: BaseException) -> str:
    """A foreign exception's message, fit to quote inside one of ours."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:300]


def is_out_of_memory(error: BaseException) -> bool:
    # torch's errors are known by their words, so that it need not be imported.
    by_torch = type(error).__name__ == "OutOfMemoryError" or "can't allocate memory" in str(error)
    return by_torch or isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM


def explanation(error: BaseException) -> str | None:
    """One line for what a user can mend. None for a plug-in's exceptions and ours, which keep their traceback."""
    if isinstance(error, EsabenchError):
        return str(error)
    if type(error).__name__ == "OutOfMemoryError":
        return "The GPU is full; free it, lower detector.model.batch_size, or choose another device=."
    if is_out_of_memory(error):
        return f"Out of memory ({first_line(error)}); use fewer channels, a shorter phase or a longer period."
    if not isinstance(error, OSError) or hasattr(error, "__notes__"):
        return None
    # NumPy reports a full disk as a short write, without an error number.
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or "requested and" in str(error):
        return "The disk is full; make room (see `esabench cache`) or move paths.data. Finished runs are kept."
    return f"{first_line(error)}; check the path and its permissions."


def require_format(found: int, newest: int, path: object) -> None:
    require(found <= newest, f"{path} has format {found}, but this esabench reads up to {newest}; upgrade esabench.")
