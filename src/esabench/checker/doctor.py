"""Whether this machine can run some jobs. The findings are also what a bug report should hold."""

import platform
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import NamedTuple

import psutil
import torch

from esabench.checker import agreement
from esabench.checker.pace import estimate_times
from esabench.console import duration, note, quiet, size
from esabench.data.mission.releases import release
from esabench.dataset.missions import on_disk
from esabench.errors import EsabenchError, listing
from esabench.experiments.cost_estimate import disk_needed, free_disk, memory_needed, state_of
from esabench.pipeline.job import Job
from esabench.pipeline.resources import devices
from esabench.pipeline.resources.cards import installed_cards
from esabench.pipeline.saving import describe_failure
from esabench.threads import thread_count

OK, NOTE, FAILS = "ok", "note", "FAILS"

_LIBRARIES = ("numpy", "pandas", "pyarrow", "scipy", "scikit-learn", "numba", "hydra-core")
_SECONDS_IN_ALL = 40


class Diagnosis(NamedTuple):
    subject: str
    verdict: str
    detail: str


def examine(jobs: Sequence[Job], began: float) -> list[Diagnosis]:
    """Return the findings. Detectors are timed only until 40 s after `began`, a reading of time.monotonic()."""
    found = list(_software())
    note(f"Trying torch {torch.__version__} and the cards")  # If one hangs, these lines show where.
    gpu_findings, device = _gpus(jobs[0].device)
    found += gpu_findings
    if device != "cpu":
        note(f"Comparing {device} with the CPU")
        found += _agreement(device)
    data_findings, readable = _data(jobs)
    found += data_findings
    if readable:
        note("Timing the detectors")
        found += [_disk(readable), _memory(readable), *_time(readable, device, began + _SECONDS_IN_ALL)]
    return found


def _software() -> Iterator[Diagnosis]:
    machine = f"Python {platform.python_version()} on {platform.platform()}, {thread_count()} cores"
    yield Diagnosis("esabench", OK, f"{version('esabench')}, {machine}")
    yield Diagnosis("libraries", OK, ", ".join(f"{name} {version(name)}" for name in _LIBRARIES))
    build = f"CUDA {torch.version.cuda}, cuDNN {torch.backends.cudnn.version()}" if torch.version.cuda else "the CPU"
    yield Diagnosis("torch", OK, f"{torch.__version__}, built for {build}")


def _gpus(wanted: str) -> tuple[list[Diagnosis], str]:
    """Return the findings on the driver and each card, and the device that a job would get."""
    cards = installed_cards()
    driver = f"{cards[0].driver}, with {listing(card.name for card in cards)}" if cards else "nvidia-smi lists no card"
    found = [Diagnosis("driver", OK if cards else NOTE, driver)]
    working = []
    for index in range(devices.gpu_count()):
        gpu = f"cuda:{index}"
        fault = devices.fault_of(gpu)
        if fault:
            found.append(Diagnosis(gpu, NOTE, fault))
            continue
        working.append(gpu)
        free, total = torch.cuda.mem_get_info(gpu)
        major, minor = torch.cuda.get_device_capability(gpu)
        name = torch.cuda.get_device_name(gpu)
        found.append(Diagnosis(gpu, OK, f"{name}, capability {major}.{minor}, {size(free)} of {size(total)} free"))

    subject = f"device={wanted}"
    if wanted == "auto" and not working:
        cause = devices.fault_of("cuda:0") if devices.gpu_count() else devices.why_no_gpu()
        if cause:
            return [*found, Diagnosis(subject, FAILS, f"{cause}. With device=cpu it runs as it is")], "cpu"
    try:
        with quiet(), devices.claim(wanted) as device:
            return [*found, Diagnosis(subject, OK, f"jobs run on {device}")], device
    except EsabenchError as error:
        return [*found, Diagnosis(subject, FAILS, str(error))], "cpu"


def _agreement(device: str) -> Iterator[Diagnosis]:
    for name, difference_on in agreement.DIFFERENCES.items():
        subject = f"{name} on {device}"
        try:
            with quiet():
                difference = difference_on(device)
        except Exception as error:  # Whatever goes wrong here is the finding.
            yield Diagnosis(subject, FAILS, describe_failure(error).message)
            continue
        detail = f"differs from the CPU by {difference:.0e} of the largest score; {agreement.TOLERANCE:.0e} is allowed"
        yield Diagnosis(subject, OK if difference <= agreement.TOLERANCE else FAILS, detail)


def _data(jobs: Sequence[Job]) -> tuple[list[Diagnosis], list[Job]]:
    """Return a finding for each mission, and the jobs on those that are in order."""
    found, readable = [], []
    for location in dict.fromkeys(job.location for job in jobs):
        own = [job for job in jobs if job.location == location]
        try:
            path = on_disk(location)
            if path is None and location.archive:
                bulk = size(release(location.archive, location.version).size)
                detail = f"{location.archive} is not in {location.data_folder}; a run downloads its {bulk}"
                found.append(Diagnosis(location.name, NOTE, detail))
            else:
                source = own[0].dataset.mission.source.path
                finished = sum(job.finished() is not None for job in own)
                found.append(Diagnosis(location.name, OK, f"{source}; {finished} of {len(own)} jobs are finished"))
            readable += own
        except EsabenchError as error:
            found.append(Diagnosis(location.name, FAILS, str(error)))
    return found, readable


def _disk(jobs: Sequence[Job]) -> Diagnosis:
    folder = jobs[0].location.data_folder
    needed, free = disk_needed(jobs).total(), free_disk(folder)
    detail = f"about {size(needed)} more is needed, and {folder} has {size(free)} free"
    if needed > free:
        return Diagnosis("disk", FAILS, f"{detail}; make room, or set paths.data")
    return Diagnosis("disk", OK, detail)


def _memory(jobs: Sequence[Job]) -> Diagnosis:
    largest, memory = max(jobs, key=memory_needed), psutil.virtual_memory()
    needed, free = memory_needed(largest), f"{size(memory.available)} of {size(memory.total)}"
    detail = f"{_title(largest)} needs most, about {size(needed)}; {free} is free"
    if needed > memory.available:
        return Diagnosis("memory", FAILS, f"{detail}; close other programs, or use fewer channels or a shorter phase")
    return Diagnosis("memory", OK, detail)


def _time(jobs: Sequence[Job], device: str, deadline: float) -> Iterator[Diagnosis]:
    to_compute = [job for job in jobs if not state_of(job).startswith(("finished", "scores"))]
    if not to_compute:
        yield Diagnosis("time", OK, "every detector's scores are stored")
        return
    with quiet():
        found = estimate_times(to_compute, device, deadline)
    timed = {job: estimate for job, estimate in found.items() if estimate}
    if timed:
        least, most = sum(each.least for each in timed.values()), sum(each.most for each in timed.values())
        detail = f"roughly {duration(least)} of fitting and scoring on {device}"
        if most > least:
            detail += f", and up to {duration(most)} if no network stops early"
        yield Diagnosis("time", OK, detail)
        longest = max(timed, key=lambda job: timed[job].least)
        yield Diagnosis("longest job", OK, f"{_title(longest)}, at least {duration(timed[longest].least)}")
    if len(timed) < len(found):
        yield Diagnosis("not timed", NOTE, listing(dict.fromkeys(job.name for job in found if job not in timed)))


def _title(job: Job) -> str:
    channels = job.config["channels"]
    return f"{job.name} on {job.location.name}/{channels if isinstance(channels, str) else listing(channels, 3)}"
