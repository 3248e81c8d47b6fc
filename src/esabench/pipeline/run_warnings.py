"""The warnings that belong to a run though its own stages do not raise them."""

from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from esabench.console import recording, warn, warn_again
from esabench.dataset.dataset import Dataset
from esabench.pipeline.job import Job

_of_datasets: WeakKeyDictionary[Dataset, dict[str, None]] = WeakKeyDictionary()


@contextmanager
def opening_data(job: Job) -> Iterator[None]:
    """Add the block's warnings to those of the job's dataset, and raise them all.

    A dataset warns only the first of the jobs that share it.
    """
    with recording() as warnings:
        yield
    known = _of_datasets.setdefault(job.dataset, {})
    known.update(dict.fromkeys(warnings))
    warn_again(known)


def warn_if_fitted_on_cpu(job: Job, fitted_on: str | None) -> None:
    """The device is no part of a key, and a network that is trained on another one is another network."""
    if not job.device.startswith("cuda") or fitted_on != "cpu":
        return
    if "esabench/detectors/network.py" in job.code or (job.own_modules and "torch" in job.code):
        warn(f"{job.name} comes from the store, and was trained on a CPU; force=true device=cuda trains it on the GPU.")
