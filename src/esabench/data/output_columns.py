"""Telling a detector's output from the truth, which tables of results often hold beside it."""

import re
from collections.abc import Sequence

import numpy as np

from esabench.data.formats.names import plain
from esabench.data.formats.official import LABEL_PREFIX
from esabench.data.formats.tables import Table
from esabench.errors import EsabenchError, listing, require

# These match plain headers.
_TRUTH = re.compile(r".*(truth|actual|annotat).*|y?true.*|.*true|gt.*|y|ytest|target")
_VERDICT = re.compile(r"(is|y)?(pred|predict(ed|ions?)|detect(ed|ions?)|alarms?|verdict)(anomaly|label|class|flag)?")
_SCORE = re.compile(r".*scores?")
_MAIN_SCORE = re.compile(r"(anomaly)?score")
_TRUTH_OR_VERDICT = re.compile(r"(is)?(anomaly|anomalous|outlier)(label)?|labels?|flag")


def without_truth(headers: Sequence[str]) -> list[str]:
    """Return the headers but for those, like `ground_truth`, that only the truth has."""
    return [header for header in headers if not _TRUTH.fullmatch(plain(header))]


def is_score_header(header: str) -> bool:
    return _SCORE.fullmatch(plain(header)) is not None


def is_channel_label(header: str) -> bool:
    """Return whether a header is like `is_anomaly_<channel>`."""
    return plain(header).startswith(plain(LABEL_PREFIX)) and plain(header) != plain(LABEL_PREFIX)


def holds_flags(table: Table, header: str) -> bool:
    """Return whether a column says only yes and no. It may have empty cells, but not only those."""
    _, is_other = table.flags_or_other(header)
    return not is_other.any() and any(table.strings(header, optional=True))


def output_headers(table: Table, headers: Sequence[str], of_channels: Sequence[str], wants_scores: bool) -> list[str]:
    """Return the one header of the detector's output, or each `is_anomaly_<channel>`; none if no name says so.

    `headers` are the candidates, and `of_channels` are the other columns, which are named like channels. A name such as
    `predicted` or `raw_score` is the output's. One such as `is_anomaly` may be the truth's just as well, so it counts
    only if no other column could be the output.
    """
    for pattern in (_MAIN_SCORE, _SCORE, _VERDICT) if wants_scores else (_VERDICT,):
        named = [header for header in headers if pattern.fullmatch(plain(header))]
        if named:
            others = [header for header in headers if header not in named and _holds_values(table, header)]
            require(
                pattern is not _VERDICT or not others or all(holds_flags(table, header) for header in named),
                f"{table.name}: '{named[0]}' holds no flags, and may be a forecast, with the detector's output in "
                f"{listing(others, 4)}; keep only the output, or name it 'score' with threshold=.",
            )
            return [_only_one(table, named)]
    doubtful = [header for header in headers if is_channel_label(header)]
    if not doubtful:
        usual = [header for header in headers if _TRUTH_OR_VERDICT.fullmatch(plain(header))]
        doubtful = [_only_one(table, usual)] if usual else []
        headers = [header for header in headers if header not in usual]
    if all(holds_flags(table, header) for header in doubtful):
        rivals = [header for header in headers if header not in doubtful and _may_be_output(table, header)]
        if wants_scores or all(holds_flags(table, header) for header in of_channels):  # Otherwise they are telemetry.
            rivals += of_channels
        if doubtful and rivals:
            raise EsabenchError(
                f"{table.name}: '{doubtful[0]}' may be the truth, and the detector's output may be in "
                f"{listing(rivals, 4)}; keep only the output, or name it 'prediction', or 'score' with threshold=."
            )
    return doubtful


def _only_one(table: Table, headers: Sequence[str]) -> str:
    """Return the first of several columns, which must all say the same."""
    first, *others = [header for header in headers if _holds_values(table, header)] or headers[:1]
    for other in others:
        are_flags = holds_flags(table, first) and holds_flags(table, other)
        require(
            are_flags and np.array_equal(table.flags_or_other(first)[0], table.flags_or_other(other)[0]),
            f"{table.name} has the columns {listing(headers)}, which disagree; keep the one to score.",
        )
    return first


def _may_be_output(table: Table, header: str) -> bool:
    """Return whether a column holds numbers, flags, or a few words that may be verdicts, such as OK and ALERT."""
    return _holds_values(table, header) or table.cells(header).nunique() in (2, 3)


def _holds_values(table: Table, header: str) -> bool:
    numbers, is_text = table.numbers_or_text(header)
    return holds_flags(table, header) or not (is_text.any() or np.isnan(numbers).all())
