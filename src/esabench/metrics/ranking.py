"""The hierarchical ranking: a later aspect counts only where all earlier ones tie."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from esabench.metrics.ratios import Metrics

HIERARCHY = ("event_f", "subsystem_f", "channel_f", "alarming_precision", "adtqc", "affiliation_f")
OFFICIAL_HIERARCHY = (*HIERARCHY[:-1], "affiliation_f_official")


@dataclass(frozen=True)
class Place:
    name: str
    rank: int
    decided_by: str | None
    """The aspect that sets it above the next place (for the last, below the one before); None on a full tie."""


def rank(results: Mapping[str, Metrics], decimals: int = 3, hierarchy: Sequence[str] = HIERARCHY) -> list[Place]:
    """Best first. Values tie if they print alike at `decimals`, and undefined loses to any number."""
    keys = {
        name: tuple(-1.0 if metrics.get(aspect) is None else round(metrics[aspect], decimals) for aspect in hierarchy)
        for name, metrics in results.items()
    }
    order = sorted(keys, key=keys.__getitem__, reverse=True)
    ranked = [keys[name] for name in order]
    places = []
    for position, (name, key) in enumerate(zip(order, ranked)):
        rival = ranked[position + 1 if position + 1 < len(order) else position - 1]
        deciding = next((aspect for aspect, a, b in zip(hierarchy, key, rival) if a != b), None)
        places.append(Place(name, ranked.index(key) + 1, deciding))
    return places
