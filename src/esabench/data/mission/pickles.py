"""Loading pickled pandas objects without letting them call anything else."""

import datetime
import io
import pickle
from typing import Any

import pandas as pd

from esabench.data.formats.containers import refusing
from esabench.errors import EsabenchError

# What pandas 1 to 3 name when they pickle a frame of numbers or strings over an index of times.
_INDEXES = "Index RangeIndex DatetimeIndex"
_ARRAYS = "DatetimeArray StringArray ArrowStringArray Categorical"
_DTYPES = "CategoricalDtype DatetimeTZDtype StringDtype"
_ALLOWED = {
    "_codecs": "encode",
    "builtins": "slice bytearray",
    "__builtin__": "slice bytearray",
    "datetime": "datetime timedelta timezone",
    "numpy": "dtype ndarray",
    "numpy._core.multiarray": "_reconstruct scalar",
    "numpy._core.numeric": "_frombuffer",
    "pandas": f"DataFrame Series NA {_INDEXES} {_ARRAYS} {_DTYPES}",
    "pandas.arrays": _ARRAYS,
    "pandas._libs.arrays": "__pyx_unpickle_NDArrayBacked",
    "pandas._libs.internals": "_unpickle_block",
    "pandas._libs.missing": "NA",
    "pandas._libs.tslibs.offsets": "Day Hour Minute Second Milli Micro Nano",
    "pandas._libs.tslibs.timestamps": "_unpickle_timestamp",
    "pandas.core.arrays.categorical": _ARRAYS,
    "pandas.core.arrays.datetimes": _ARRAYS,
    "pandas.core.arrays.string_": f"{_ARRAYS} {_DTYPES}",
    "pandas.core.dtypes.dtypes": _DTYPES,
    "pandas.core.frame": "DataFrame",
    "pandas.core.indexes.base": "Index _new_Index",
    "pandas.core.indexes.datetimes": "DatetimeIndex _new_DatetimeIndex",
    "pandas.core.indexes.range": "RangeIndex",
    "pandas.core.internals.managers": "BlockManager SingleBlockManager",
    "pandas.core.series": "Series",
    "pyarrow.lib": "_restore_array py_buffer type_for_alias",
    "pytz": "_UTC",
}


class BlockedGlobal(EsabenchError):
    """A pickle names something outside the allow-list."""


class _Unpickler(pickle.Unpickler):
    def __init__(self, content: bytes, name: str) -> None:
        super().__init__(io.BytesIO(content))
        self._name = name

    def find_class(self, module: str, name: str) -> Any:
        current = module.replace("numpy.core.", "numpy._core.")
        if name not in _ALLOWED.get(current, "").split():
            raise BlockedGlobal(
                f"{self._name} names {f'{module}.{name}'!r}, which is not on the allow-list for pickles. "
                "If you trust this file to run code, set mission.trust_pickles=true."
            )
        if current == "pytz":  # pandas 1 pickled UTC through a package that pandas 3 no longer installs.
            return lambda: datetime.UTC
        return super().find_class(current, name)


def load_pickle(content: bytes, name: str, trusted: bool = False) -> Any:
    """Return the pickled object. Unless `trusted`, the pickle may name only what is on the allow-list."""
    with refusing(f"{name} is not a readable pickle", "write it again", Exception):  # Damage can raise anything.
        return pd.read_pickle(io.BytesIO(content)) if trusted else _Unpickler(content, name).load()
