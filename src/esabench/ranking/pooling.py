"""Which rankings make up a leaderboard: those of related series, with each test set once."""

from collections.abc import Sequence

from esabench.ranking.standings import Standing, grouped, in_reading_order
from esabench.store.migrate import edge_rule_of
from esabench.store.runs import last_request


def pools(standings: Sequence[Standing]) -> list[tuple[str, list[Standing]]]:
    """Return the name and the rankings of each collection, of ESA-AD's missions, and of each other mission alone."""
    by_board, found = grouped(standings, _board_of), []
    for (name, *settings), members in by_board.items():
        namesakes = [key for key in by_board if key[0] == name]
        differing = [text for text in settings if not all(text in key for key in namesakes)]
        pooled = [_ranking_to_pool(rankings) for rankings in grouped(members, _test_set_of).values()]
        found.append((" ".join([name, *differing]), pooled))
    return found


def _board_of(standing: Standing) -> tuple[str, ...]:
    """Return a leaderboard's name, and then the settings that all of its series must share."""
    record, config = standing.record, standing.config
    rules = {
        "events": record.events,
        "beta": config["beta"],
        "split": record.split,
        "mission.causal": standing.is_causal,
        "edge_events": edge_rule_of(config),
    }
    shared = [f"{key}={value}" for key, value in rules.items()]
    if record.part_of:
        typed = [text for text in record.part_of.variant if text.partition("=")[0] not in rules]
        return record.part_of.collection, *typed, f"phase={record.phase}", *shared
    if config["mission"]["archive"] and record.origin != "custom":  # ESA-AD, or the simulated stand-ins for it.
        return record.origin, *shared
    return record.mission, f"mission.path={config['mission']['path']}", *shared


def _test_set_of(standing: Standing) -> str:
    """Return the name of the series or the archive whose events a ranking is scored on."""
    part_of = standing.record.part_of
    return part_of.series if part_of else str(standing.config["mission"]["archive"])


def _ranking_to_pool(rankings: Sequence[Standing]) -> Standing:
    """Return one of a test set's rankings, so that its events count once.

    That is the one in which most detectors were tried, and of those the longest phase and the lightweight set.
    """
    latest = _last_asked_for(rankings) if len(rankings) > 1 else rankings
    return max(in_reading_order(latest), key=lambda each: len({entry.detector for entry in each.entries}))


def _last_asked_for(rankings: Sequence[Standing]) -> list[Standing]:
    """Return one ranking for each phase and channel set. Any other is of older files or settings."""
    oldest_first = sorted(rankings, key=lambda each: max(last_request(run).time for run in each.runs))
    by_place = {each.record.place: each for each in oldest_first}
    return [by_place[place] for place in sorted(by_place)]
