"""TSB-AD (thedatumorg/TSB-AD): the archives TSB-AD-U and TSB-AD-M, or the repository with them unpacked."""

import re

from esabench.data.collections.series import Files, Series, events_in

# As in 001_NAB_id_1_Facility_tr_1007_1st_2014.csv: the source is NAB, and 1,007 rows are for training.
_NAME = re.compile(r"\d+_(?P<source>.+?)_id_\d+_.*_tr_(?P<training_rows>\d+)_1st_\d+")


class TsbAd:
    """A file has no times. Its last column is `Label`, and its name gives the length of its training part."""

    def names(self, files: Files) -> list[str]:
        stems = [name.rpartition("/")[2].removesuffix(".csv") for name in files.names if name.endswith(".csv")]
        return [stem for stem in stems if _NAME.fullmatch(stem)]

    def read(self, files: Files, name: str) -> Series:
        table = files.csv(files.find(f"{name}.csv"), ["Label"]).dropna()  # As TSB-AD's own runners do.
        parts = _NAME.fullmatch(name)
        assert parts
        values, events = table.drop(columns="Label"), events_in(table["Label"])
        return Series(values, int(parts["training_rows"]), events, group=parts["source"])
