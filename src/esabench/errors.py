"""The error that users can mend, and the wording shared by its messages."""

import difflib
import errno
from collections.abc import Collection, Iterable

# torch's errors are known by their words, so that it need not be imported.
# It tries each of cuDNN's ways to convolve, passes over those that lack memory, and says this if none is left.
_NO_CONVOLUTION = ("unable to find an engine", "Unable to find a valid cuDNN algorithm")
_GPU_FULL = (
    "CUDA out of memory",
    "CUDA error: out of memory",
    "CUDA driver error: out of memory",
    "CUDA_ERROR_OUT_OF_MEMORY",
    "_ALLOC_FAILED",  # cuBLAS, cuSOLVER, cuFFT and cuDNN 8.
    "_DEVICE_ALLOCATION_FAILED",  # cuDNN 9.
    *_NO_CONVOLUTION,
)
_HOST_FULL = ("can't allocate memory", "_HOST_ALLOCATION_FAILED")


class EsabenchError(ValueError):
    """Bad input or settings. The message is one line: what, where, and how to fix it. It is a `ValueError`.

    Examples
    --------
    >>> try:
    ...     esabench.load("mission=misspelt")
    ... except esabench.EsabenchError as error:
    ...     print(error)
    """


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


def _says(error: BaseException, phrases: Iterable[str]) -> bool:
    return any(phrase in str(error) for phrase in phrases)


def is_gpu_full(error: BaseException) -> bool:
    return isinstance(error, RuntimeError) and _says(error, _GPU_FULL)


def other_cause(error: BaseException) -> str:
    """Return a sentence to add to the advice for a full GPU, if a broken installation raises the same error."""
    if _says(error, _NO_CONVOLUTION):
        return " If it has room, cuDNN cannot run on it; install torch again in a new environment."
    return ""


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, MemoryError) or is_gpu_full(error) or _says(error, _HOST_FULL):
        return True
    return isinstance(error, OSError) and error.errno == errno.ENOMEM


def explanation(error: BaseException) -> str | None:
    """Return one line for what a user can mend, or None for an exception that should keep its traceback."""
    if isinstance(error, EsabenchError | BatchTooLargeError):
        return str(error)
    if isinstance(error, ModuleNotFoundError) and error.name == "optuna":
        return "Searches need Optuna; install the extra: pip install 'esabench[tune]'."
    if is_gpu_full(error):
        advice = "see what else holds it with nvidia-smi, use fewer channels=, or set device=cpu"
        return f"The GPU is full; {advice}.{other_cause(error)}"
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
