"""The two places in which another library's estimator can run: this process, and another environment's Python."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import sysconfig
import weakref
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NoReturn, Self

from esabench.detectors.foreign import estimator
from esabench.errors import EsabenchError, require

_LOG_TAIL = 4000  # Bytes.


class ForeignError(Exception):
    """Carries the estimator's traceback, or the last output of its process, into a failed run's record."""


class Runner:
    """Calls the methods of an `estimator.Estimator` in this process. `title` names it in errors."""

    def __init__(self, title: str) -> None:
        self.title, self._host = title, estimator.Host()

    def call(self, method: str, *arguments: object) -> Any:
        result, failure = self._answer(method, arguments)
        if failure is None:
            return result
        line, trace = failure
        if line.startswith("MemoryError") or "OutOfMemoryError" in line:
            raise MemoryError(f"{self.title}: {line}") from ForeignError(trace)
        doing = {"build": "be built", "fit": "be fitted", "dump": "be saved", "restore": "be loaded"}
        raise EsabenchError(f"{self.title} could not {doing.get(method, 'score')}: {line}.") from ForeignError(trace)

    def _answer(self, method: str, arguments: tuple[object, ...]) -> tuple[Any, tuple[str, str] | None]:
        return self._host.answer(method, arguments)

    def __deepcopy__(self, memo: object) -> Self:
        """Scoring leaves the estimator as it is, so the copies that the probe makes of a model can share it."""
        return self

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        """keep_model=true comes here only if the model's `save` could write nothing."""
        raise EsabenchError(
            f"keep_model=true cannot store {self.title}, which cannot be pickled; leave out keep_model."
        )


class ProcessRunner(Runner):
    """Calls them in a process of another Python. That process ends when this object is dropped, or ours dies."""

    def __init__(self, title: str, python: str, device: str) -> None:
        self.title = f"{title} in {python}"
        self._log = TemporaryFile(prefix="esabench-")  # noqa: SIM115
        self._process = subprocess.Popen(
            [*python_command(python), estimator.__file__, *own_folders()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | ({"CUDA_VISIBLE_DEVICES": ""} if device == "cpu" else {}),
            start_new_session=True,
        )
        self._stop = weakref.finalize(self, _stop, self._process, self._log)

    def _answer(self, method: str, arguments: tuple[object, ...]) -> tuple[Any, tuple[str, str] | None]:
        process = self._process
        assert process.stdin and process.stdout
        require(self._stop.alive, f"The process of {self.title} has ended; fit the model again.")
        try:
            estimator.send(process.stdin, (method, arguments))
            answer: tuple[Any, tuple[str, str] | None] = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            return None, self._crash()
        except BaseException:  # Such as Ctrl-C.
            self._stop()
            raise
        return answer

    def _crash(self) -> tuple[str, str]:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        status = self._process.returncode
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - _LOG_TAIL, 0))
        output = self._log.read().decode("utf-8", "replace").strip()
        self._stop()
        if status == -signal.SIGKILL:
            return "MemoryError: its process was killed", output
        if status is None:
            return "its Python wrote something else than an answer; let it print nothing as it starts", output
        return (
            f"its process ended with status {status}: {(output or 'it printed nothing').splitlines()[-1][:300]}",
            output,
        )


def _stop(process: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):  # With whatever it has started.
        os.killpg(process.pid, signal.SIGKILL)
    with suppress(BrokenPipeError), log, process:  # Leaving the block closes the pipes, and waits.
        pass


def python_command(python: str) -> list[str]:
    """Return the command that starts another Python, without the PYTHONPATH and the like that are meant for ours."""
    found = shutil.which(Path(python).expanduser())
    if found is None:
        raise EsabenchError(f"'{python}' is not a program; set detector.model.python= to an environment's bin/python.")
    return [found, "-E"]


def own_folders() -> list[str]:
    """Return the folders in which the user's modules are looked for, such as the --config-dir, but no library's."""
    folders = [Path(entry).absolute() for entry in sys.path]
    return [
        str(folder)
        for folder in folders
        if folder.is_dir()
        and folder.name not in ("site-packages", "dist-packages")
        and not folder.is_relative_to(sysconfig.get_path("stdlib"))
    ]
