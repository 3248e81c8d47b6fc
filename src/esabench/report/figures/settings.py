"""The keys that say which figures get files."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from esabench.config.settings import setting
from esabench.errors import require, require_known


@dataclass(frozen=True)
class FigureSettings:
    are_wanted: bool
    most_close_ups: int | None
    """How many close-ups each ranking gets. None means all."""
    events: list[str]
    """The events that get close-ups. If it is empty, `most_close_ups` decides."""

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "FigureSettings":
        are_wanted = setting(config, "figures", bool, optional=True)
        if are_wanted is None:
            are_wanted = os.environ.get("ESABENCH_FIGURES", "").lower() not in ("0", "false")
        chosen = config["close_ups"]
        if isinstance(chosen, list) and chosen:
            return cls(are_wanted, None, [str(name) for name in chosen])
        if chosen == "all":
            return cls(are_wanted, None, [])
        require(
            type(chosen) is int and chosen >= 0,
            f"close_ups must be a number from 0, all, or a list of events like [id_1,id_2], not {chosen!r}.",
        )
        return cls(are_wanted, chosen, [])

    def require_events_among(self, known: Collection[str]) -> None:
        for name in self.events:
            require_known("event in close_ups", name, known)
