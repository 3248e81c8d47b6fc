"""Finding the columns of a table that hold a detector's output. The truth and the telemetry often stand beside them."""

import re
from collections.abc import Sequence

import numpy as np

from esabench.console import warn
from esabench.data.formats.names import plain, same_name
from esabench.data.formats.official import LABEL_PREFIX
from esabench.data.formats.spreadsheet import names_by_cell
from esabench.data.formats.tables import RawTable
from esabench.data.formats.timed import UNNAMED
from esabench.errors import EsabenchError, listing, require, suggestion

INTERVAL_HEADERS = ("start", "end", "StartTime", "EndTime")
_ABOUT_AN_INTERVAL = (*INTERVAL_HEADERS, "channel", "id", "duration", *UNNAMED)
_LABEL_PREFIX = re.compile(r"^is[\s_-]*anomaly[\s_-]?\s*", re.IGNORECASE)

# These match plain headers.
_TRUTH = re.compile(r".*(truth|actual|annotat).*|y?true.*|.*true|gt.*|y|ytest|target")
_VERDICT = re.compile(r"(is|y)?(pred|predict(ed|ions?)|detect(ed|ions?)|alarms?|verdict)(anomaly|label|class|flag)?")
_SCORE = re.compile(r".*scores?")
_MAIN_SCORE = re.compile(r"(anomaly)?score")
_TRUTH_OR_VERDICT = re.compile(r"(is)?(anomaly|anomalous|outlier)(label)?|labels?|flag")


def alarm_rows(table: RawTable, threshold: float | None) -> RawTable:
    """Return the intervals that are alarms: all of them, unless a column gives each a verdict or a score."""
    about = [plain(header) for header in _ABOUT_AN_INTERVAL]
    headers = _without_truth([header for header in table.headers if plain(header) not in about])
    chosen = _output_headers(table, headers, [], threshold is not None) or list(filter(_is_score_header, headers))
    if threshold is not None:
        require(chosen, f"{table.name} holds intervals with no score, which take no threshold; leave it out.")
        return table.rows(table.numbers(chosen[0]) > threshold)
    if chosen and not _is_score_header(chosen[0]) and _holds_flags(table, chosen[0]):
        return table.rows(table.flags_or_other(chosen[0])[0])
    if len(table) and chosen:
        warn(
            f"{table.name}: every row counts as an alarm, since '{chosen[0]}' is not a 0/1 verdict; "
            "if it is a score, add threshold= to keep the rows above it."
        )
    return table


def value_headers(
    table: RawTable, clocks: list[str], channels: Sequence[str], wants_scores: bool
) -> dict[str | None, str]:
    """Return the header of each channel's values, or under None the one header that names no channel.

    Beside a column such as `prediction` or `is_anomaly_<channel>`, a column `<channel>` is telemetry, and is ignored.
    """
    headers = [header for header in table.headers if plain(header) not in (*map(plain, clocks), "id", *UNNAMED)]
    of_channels = [header for header in headers if _channel_named(header, channels)]
    others = _without_truth([header for header in headers if header not in of_channels])
    require(
        others or of_channels,
        f"{table.name} has times but no detector's output; add a column 'prediction', or one for each channel.",
    )
    chosen = _output_headers(table, others, of_channels, wants_scores)
    if not chosen:
        chosen = list(filter(_is_score_header, others)) or [header for header in others if plain(header) == "value"]
        require(
            not chosen or len(others) == 1, f"{table.name} has the columns {listing(others)}; keep the one to score."
        )
    if chosen and not _is_channel_label(chosen[0]):
        return {None: chosen[0]}
    found: dict[str | None, str] = {}
    for header in chosen or [*of_channels, *others]:
        name = _LABEL_PREFIX.sub("", header) if chosen else header
        channel = _channel_named(name, channels)
        if channel is None:
            raise EsabenchError(
                f"{table.name}: the column '{header}' is no channel of channels.csv, nor is_anomaly. "
                f"{suggestion(name, channels)}"
            )
        require(channel not in found, f"{table.name} has two columns for the channel '{channel}'; keep one.")
        found[channel] = header
    return found


def _channel_named(name: str, channels: Sequence[str]) -> str | None:
    return names_by_cell(channels).get(name) or next((own for own in channels if same_name(own, name)), None)


def _without_truth(headers: Sequence[str]) -> list[str]:
    """Return the headers but for those, like `ground_truth`, that only the truth has."""
    return [header for header in headers if not _TRUTH.fullmatch(plain(header))]


def _is_score_header(header: str) -> bool:
    return _SCORE.fullmatch(plain(header)) is not None


def _is_channel_label(header: str) -> bool:
    """Return whether a header is like `is_anomaly_<channel>`."""
    return plain(header).startswith(plain(LABEL_PREFIX)) and plain(header) != plain(LABEL_PREFIX)


def _holds_flags(table: RawTable, header: str) -> bool:
    """Return whether a column says only yes and no. It may have empty cells, but not only those."""
    _, is_other = table.flags_or_other(header)
    return not is_other.any() and any(table.strings(header, optional=True))


def _output_headers(
    table: RawTable, headers: Sequence[str], of_channels: Sequence[str], wants_scores: bool
) -> list[str]:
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
                pattern is not _VERDICT or not others or all(_holds_flags(table, header) for header in named),
                f"{table.name}: '{named[0]}' holds no flags, and may be a forecast, with the detector's output in "
                f"{listing(others, 4)}; keep only the output, or name it 'score' with threshold=.",
            )
            return [_only_one(table, named)]
    doubtful = [header for header in headers if _is_channel_label(header)]
    if not doubtful:
        usual = [header for header in headers if _TRUTH_OR_VERDICT.fullmatch(plain(header))]
        doubtful = [_only_one(table, usual)] if usual else []
        headers = [header for header in headers if header not in usual]
    if all(_holds_flags(table, header) for header in doubtful):
        rivals = [header for header in headers if header not in doubtful and _may_be_output(table, header)]
        if wants_scores or all(_holds_flags(table, header) for header in of_channels):  # Otherwise they are telemetry.
            rivals += of_channels
        if doubtful and rivals:
            raise EsabenchError(
                f"{table.name}: '{doubtful[0]}' may be the truth, and the detector's output may be in "
                f"{listing(rivals, 4)}; keep only the output, or name it 'prediction', or 'score' with threshold=."
            )
    return doubtful


def _only_one(table: RawTable, headers: Sequence[str]) -> str:
    """Return the first of several columns, which must all say the same."""
    first, *others = [header for header in headers if _holds_values(table, header)] or headers[:1]
    for other in others:
        are_flags = _holds_flags(table, first) and _holds_flags(table, other)
        require(
            are_flags and np.array_equal(table.flags_or_other(first)[0], table.flags_or_other(other)[0]),
            f"{table.name} has the columns {listing(headers)}, which disagree; keep the one to score.",
        )
    return first


def _may_be_output(table: RawTable, header: str) -> bool:
    """Return whether a column holds numbers, flags, or a few words that may be verdicts, such as OK and ALERT."""
    return _holds_values(table, header) or table.cells(header).nunique() in (2, 3)


def _holds_values(table: RawTable, header: str) -> bool:
    numbers, is_text = table.numbers_or_text(header)
    return _holds_flags(table, header) or not (is_text.any() or np.isnan(numbers).all())
