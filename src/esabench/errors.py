"""The error that users can mend, and the wording shared by its messages."""

import difflib
import errno
from collections.abc import Collection, Iterable


class EsabenchError(ValueError):
    """Bad input or settings. The message is one line: what, where, and how to fix it."""


class BatchTooLargeError(MemoryError):
    """A training step does not fit the GPU. It is not tried smaller, since that would change the result."""


def suggestion(name: object, options: Iterable[object]) -> str:
    """Return 'Did you mean ...?' for the option nearest to `name`, or a few options if none is near."""
    names = {str(option).lower(): str(option) for option in options}
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1)
    if nearest:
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
    """Return a foreign exception's message, fit to quote inside one of ours."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:300]


def is_gpu_full(error: BaseException) -> bool:
    # torch's errors are known by their words, so that it need not be imported.
    words = ("CUDA out of memory", "CUDA error: out of memory", "_STATUS_ALLOC_FAILED")
    return isinstance(error, RuntimeError) and any(word in str(error) for word in words)


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, MemoryError) or is_gpu_full(error) or "can't allocate memory" in str(error):
        return True
    return isinstance(error, OSError) and error.errno == errno.ENOMEM


def explanation(error: BaseException) -> str | None:
    """Return one line for what a user can mend, or None for an exception that should keep its traceback."""
    if isinstance(error, EsabenchError | BatchTooLargeError):
        return str(error)
    if is_gpu_full(error):
        return "The GPU is full; see what else holds it with nvidia-smi, use fewer channels=, or set device=cpu."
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
