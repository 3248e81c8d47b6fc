"""Reading one batch of new samples, from a file, a mission's folder, a DataFrame or the run's own mission."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from esabench.console import warn_again
from esabench.data.formats.reading import Reading
from esabench.data.formats.times import parse_times
from esabench.data.mission.archive import open_source
from esabench.data.mission.samples import SampleReader, Samples
from esabench.dataset.preparation import Preparation
from esabench.errors import EsabenchError, listing, require

NO_SAMPLES = Samples(np.empty(0, np.int64), np.empty(0, np.float32))
_LARGEST = np.finfo(np.float32).max
_FRAME = "The DataFrame"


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
        return SampleBatch(_FRAME, dict.fromkeys(preparation.channels, NO_SAMPLES), nothing)
    header = reading.time_column or "timestamp"
    batch = _read_numbers(data, header, preparation)
    if batch is not None:
        return batch
    with TemporaryDirectory() as folder:
        file = Path(folder, "DataFrame.parquet")
        _as_table(data, header).to_parquet(file, index=False)
        try:
            return _read_path(file, _FRAME, preparation, reading, trust_pickles)
        except EsabenchError as error:
            raise EsabenchError(str(error).replace(str(file), _FRAME)) from error


def batch_before(reader: SampleReader, preparation: Preparation, start: int, stop: int) -> SampleBatch:
    """Return a mission's samples from `start` until before `stop`, and the two before, which give a counter's step."""
    samples = {}
    for name in preparation.channels:
        own = reader.channel(name)
        inside = slice(max(int(np.searchsorted(own.times, start)) - 2, 0), np.searchsorted(own.times, stop))
        samples[name] = replace(own, times=own.times[inside].copy(), values=own.values[inside].copy())
    executions = {name: np.unique(reader.executions(name)) for name in preparation.telecommands}
    return SampleBatch("The run's mission", samples, {name: own[own < stop] for name, own in executions.items()})


def missing_message(batch_name: str, missing: list[str], advice: str = "add them") -> str:
    names = listing(missing, len(missing))
    return f"{batch_name} has no samples of {names}, which the detector was fitted on; {advice}."


def _as_table(frame: pd.DataFrame, time_header: str) -> pd.DataFrame:
    """Return a frame as a file would hold it: with its times in a column, and with text where cells differ in kind."""
    twice = frame.columns[frame.columns.duplicated()].unique()
    require(twice.empty, f"{_FRAME} has several columns named {listing(twice)}; keep one of each.")
    if isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.drop(columns=time_header, errors="ignore").rename_axis(time_header).reset_index()
    mixed = [name for name, cells in frame.items() if infer_dtype(cells) in ("mixed", "mixed-integer")]
    return frame.astype(dict.fromkeys(mixed, "str"))


def _read_path(path: Path, title: str, preparation: Preparation, reading: Reading, trust_pickles: bool) -> SampleBatch:
    channels, telecommands = preparation.channels, preparation.telecommands
    listed = frozenset([*channels, *telecommands])
    reader = SampleReader(open_source(path, reading), frozenset(preparation.states), trust_pickles, reading, listed)
    samples = {name: reader.channel(name) if reader.has("channels", name) else NO_SAMPLES for name in channels}
    unsent = [name for name in telecommands if not reader.has("telecommands", name)]
    empty = [name for name in channels if not len(samples[name].times)]
    is_long = reader.names_channels_in_cells
    lacks_a_column = not is_long and any(samples[name] is NO_SAMPLES for name in channels)
    advice = "add them. In a monitor's batch, a column may have only empty cells"
    require(not lacks_a_column and not unsent, missing_message(title, empty + unsent, advice))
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
        block = frame.to_numpy().T[frame.columns.get_indexer(names)]
        columns, is_plain = dict(zip(names, block)), _is_plain(block)
    else:
        columns = {name: frame[name].to_numpy() for name in names}
        is_plain = all(map(_is_plain, columns.values()))
    if not (times[1:] > times[:-1]).all() or not is_plain:
        return None
    samples = {}
    for name in preparation.channels:
        values = columns[name] if columns[name].dtype == np.float32 else columns[name].astype(np.float64)
        is_there = ~np.isnan(values)
        samples[name] = Samples(times[is_there], values[is_there])
    executions = {name: times[np.nan_to_num(columns[name]) != 0] for name in preparation.telecommands}
    return SampleBatch(_FRAME, samples, executions)


def _is_plain(values: np.ndarray) -> bool:
    return values.dtype.kind in "biu" or (values.dtype.kind == "f" and not (np.abs(values) > _LARGEST).any())
