"""The hierarchical ranking: a later aspect counts only where all earlier ones tie."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from esabench.metrics.ratios import Metrics

HIERARCHY = ("event_f", "subsystem_f", "channel_f", "alarming_precision", "adtqc", "affiliation_f")
OFFICIAL_HIERARCHY = (*HIERARCHY[:-1], "affiliation_f_official")


@dataclass(frozen=True)
class Rank:
    name: str
    rank: int
    decided_by: str | None
    """The aspect that sets it above the next place (for the last, below the one before); None on a full tie."""


def rank(results: Mapping[str, Metrics], decimals: int = 3, hierarchy: Sequence[str] = HIERARCHY) -> list[Rank]:
    """Return the places, best first. Values tie if they print alike at `decimals`; undefined loses to any number."""
    keys = {name: _sort_key(metrics, decimals, hierarchy) for name, metrics in results.items()}
    order = sorted(keys, key=lambda name: keys[name], reverse=True)
    ranked = [keys[name] for name in order]
    places = []
    for position, (name, key) in enumerate(zip(order, ranked)):
        is_last = position == len(order) - 1
        rival = ranked[position - 1] if is_last else ranked[position + 1]
        decided_by = next((aspect for aspect, own, other in zip(hierarchy, key, rival) if own != other), None)
        places.append(Rank(name, ranked.index(key) + 1, decided_by))
    return places


def _sort_key(metrics: Metrics, decimals: int, hierarchy: Sequence[str]) -> tuple[float, ...]:
    """Return the aspects' rounded values in the hierarchy's order, with -1 for an undefined one."""
    return tuple(-1.0 if value is None else round(value, decimals) for value in map(metrics.get, hierarchy))
