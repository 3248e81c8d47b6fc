"""Reading one batch of new samples, from a file, a mission's folder, a DataFrame or the run's own mission."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from esabench.console import warn_again
from esabench.data.formats.reading import Reading
from esabench.data.formats.times import parse_times
from esabench.data.mission.archive import open_source
from esabench.data.mission.samples import SampleReader, Samples
from esabench.dataset.preparation import Preparation
from esabench.errors import EsabenchError, listing, require

NO_SAMPLES = Samples(np.empty(0, np.int64), np.empty(0, np.float32))
_LARGEST = np.finfo(np.float32).max


@dataclass(frozen=True, eq=False)
class SampleBatch:
    """The samples of every channel as they were recorded, and the times of every telecommand. Any may have none."""

    name: str
    samples: dict[str, Samples]
    executions: dict[str, np.ndarray]
    ends_whole: bool = True
    """Whether it holds all that was recorded at its last instant. A table with a row for each sample may not."""

    @property
    def span(self) -> tuple[int, int] | None:
        """The times of its first and last sample, or None if it has no sample."""
        times = [own.times for own in self.samples.values() if len(own.times)]
        return (int(min(own[0] for own in times)), int(max(own[-1] for own in times))) if times else None


def read_batch(data: object, preparation: Preparation, reading: Reading, trust_pickles: bool) -> SampleBatch:
    """Return the samples in a file, a mission's folder or a DataFrame. Labels are not read."""
    if isinstance(data, Path | str):
        return _read_path(Path(data).expanduser(), str(data), preparation, reading, trust_pickles)
    if not isinstance(data, pd.DataFrame):
        raise EsabenchError(f"New telemetry must be a path or a DataFrame of samples, not a {type(data).__name__}.")
    if not len(data):
        nothing = dict.fromkeys(preparation.telecommands, NO_SAMPLES.times)
        return SampleBatch("The DataFrame", dict.fromkeys(preparation.channels, NO_SAMPLES), nothing)
    header = reading.time_column or "timestamp"
    batch = _read_numbers(data, header, preparation)
    if batch is not None:
        return batch
    table = data.rename_axis(header).reset_index() if isinstance(data.index, pd.DatetimeIndex) else data
    with TemporaryDirectory() as folder:
        file = Path(folder, "DataFrame.parquet")
        table.to_parquet(file, index=False)
        return _read_path(file, "The DataFrame", preparation, reading, trust_pickles)


def batch_before(reader: SampleReader, preparation: Preparation, start: int, stop: int) -> SampleBatch:
    """Return a mission's samples from `start` until before `stop`, and the two before, which give a counter's step."""
    samples = {}
    for name in preparation.channels:
        own = reader.channel(name)
        inside = slice(max(int(np.searchsorted(own.times, start)) - 2, 0), np.searchsorted(own.times, stop))
        samples[name] = replace(own, times=own.times[inside].copy(), values=own.values[inside].copy())
    executions = {name: np.unique(reader.executions(name)) for name in preparation.telecommands}
    return SampleBatch("The run's mission", samples, {name: own[own < stop] for name, own in executions.items()})


def missing_message(batch_name: str, missing: list[str]) -> str:
    return (
        f"{batch_name} has no samples of {listing(missing, len(missing))}, which the detector was fitted on; add them."
    )


def _read_path(path: Path, title: str, preparation: Preparation, reading: Reading, trust_pickles: bool) -> SampleBatch:
    channels, telecommands = preparation.channels, preparation.telecommands
    listed = frozenset([*channels, *telecommands])
    reader = SampleReader(open_source(path, reading), frozenset(preparation.states), trust_pickles, reading, listed)
    samples = {name: reader.channel(name) if reader.has("channels", name) else NO_SAMPLES for name in channels}
    unsent = [name for name in telecommands if not reader.has("telecommands", name)]
    empty = [name for name in channels if not len(samples[name].times)]
    is_long = reader.names_channels_in_cells
    lacks_a_column = not is_long and any(samples[name] is NO_SAMPLES for name in channels)
    require(not lacks_a_column and not unsent, missing_message(title, empty + unsent))
    for name, own in samples.items():
        warn_again(own.notes)
        is_numeric = name not in preparation.states
        require(
            not (is_numeric and own.states),
            f"{title}: '{name}' holds text, and the detector was fitted on numbers there.",
        )
    batch = SampleBatch(title, samples, {name: np.unique(reader.executions(name)) for name in telecommands})
    if is_long and (telecommands or empty or len({own.times[-1] for own in samples.values()}) > 1):
        return replace(batch, ends_whole=False)
    return batch


def _read_numbers(frame: pd.DataFrame, time_header: str, preparation: Preparation) -> SampleBatch | None:
    """Return a frame of ascending datetimes and plain numbers, far faster than a file is read; None for any other."""
    names = [*preparation.channels, *preparation.telecommands]
    if not frame.columns.is_unique or not set(names) <= set(frame.columns):
        return None
    instants = frame.index.to_series() if isinstance(frame.index, pd.DatetimeIndex) else frame.get(time_header)
    if instants is None or not pd.api.types.is_datetime64_any_dtype(instants):
        return None
    times = parse_times(instants, lambda row, why: EsabenchError(f"The time in the DataFrame's row {row + 1} {why}."))
    if frame.dtypes.nunique() == 1:  # One array for all is much faster.
        every = dict(zip(frame.columns, frame.to_numpy().T))
        columns = {name: every[name] for name in names}
    else:
        columns = {name: frame[name].to_numpy() for name in names}
    if not (times[1:] > times[:-1]).all() or not all(map(_is_plain, columns.values())):
        return None
    samples = {}
    for name in preparation.channels:
        values = columns[name] if columns[name].dtype == np.float32 else columns[name].astype(np.float64)
        is_there = ~np.isnan(values)
        samples[name] = Samples(times[is_there], values[is_there])
    executions = {name: times[np.nan_to_num(columns[name]) != 0] for name in preparation.telecommands}
    return SampleBatch("The DataFrame", samples, executions)


def _is_plain(values: np.ndarray) -> bool:
    return values.dtype.kind in "biu" or (values.dtype.kind == "f" and not (np.abs(values) > _LARGEST).any())
