"""Which figures of a section get files, and the numbers that each shows."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from esabench.config.settings import setting
from esabench.errors import require, require_known
from esabench.report.figures.series import Figures
from esabench.report.names import plain
from esabench.report.sections import BoardSection, RankingSection, Section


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


@dataclass(frozen=True)
class Plot:
    kind: str
    name: str
    """The name of its files, without the suffix."""
    numbers: Figures
    """All that its drawing depends on."""
    is_simulated: bool
    subject: str = ""
    """What it shows, such as an event, if a section has several plots of this kind."""


@dataclass(frozen=True, eq=False)
class SearchSection(Section):
    plots: list[Plot]


def plots_of(
    rankings: Sequence[RankingSection], boards: Sequence[BoardSection], settings: FigureSettings
) -> dict[str, list[Plot]]:
    """Return the plots of each section, by its name."""
    events = [event["name"] for section in rankings for event in section.overview["events"]]
    for name in settings.events:
        require_known("event in close_ups", name, events)
    plots = {section.name: _ranking_plots(section, settings) for section in rankings}
    for section in boards:
        if section.diagram:
            kind = "critical_difference"
            plots[section.name] = [Plot(kind, kind, section.diagram, section.board.is_simulated)]
    return plots


def _ranking_plots(section: RankingSection, settings: FigureSettings) -> list[Plot]:
    overview, is_simulated = section.overview, section.standing.record.origin == "simulated"
    if not overview["detectors"]:
        return []
    plots = []

    def add(kind: str, numbers: Figures, name: str = "", subject: str = "") -> None:
        plots.append(Plot(kind, name or kind, numbers, is_simulated, subject))

    rows = [row for row in _only(overview, "chance", "f") if row["f"][0] is not None]
    if rows:
        add("intervals", {"axis": overview["axis"], "rows": rows})
    rows = _only(overview, "density", "detected", "missedByGrid")
    add("timeline", {key: overview[key] for key in ("inRows", "times", "events")} | {"rows": rows})
    if overview["overTime"]:
        add("over_time", overview["overTime"] | {"score": overview["score"]})
    if overview["phases"]:
        add("phases", overview["phases"] | {"score": overview["score"]})
    for curves in overview["training"]:
        add("training", curves, plain("training", curves["labels"][0]), curves["labels"][0])
    for view in _chosen_close_ups(section, settings):
        numbers = _close_up(view, overview)
        if view["kind"] == "event":
            name = plain("event", view["name"])
        else:
            name = plain("false_alarm", numbers["scorer"], view["name"])
        add("close_up", numbers, name, numbers["title"])
    return plots


def _only(overview: Figures, *keys: str) -> list[Figures]:
    """Return each detector's label and some of its numbers."""
    return [{key: detector[key] for key in ("label", *keys)} for detector in overview["detectors"]]


def _chosen_close_ups(section: RankingSection, settings: FigureSettings) -> list[Figures]:
    """Return the events and false alarms to draw: first a hit, a miss and the best entry's longest false alarm."""
    if settings.most_close_ups == 0:
        return []
    events = [view for view in section.close_ups if view["kind"] == "event"]
    if settings.events:
        return [view for view in events if view["name"] in settings.events]
    hits = [view for view in events if view["responses"][0]["verdict"] == "found"]
    misses = [view for view in events if view["responses"][0]["verdict"] != "found"]
    false_alarms = [view for view in section.close_ups if view["owner"] == 0]
    first = [*hits[:1], *misses[:1], *false_alarms[:1]]
    others = [view for view in section.close_ups[1:] if not any(view is each for each in first)]
    return [*first, *others][: settings.most_close_ups]


def _close_up(view: Figures, overview: Figures) -> Figures:
    """Return a close-up with the score of the best entry that has one, and every entry's alarms."""
    labels = [detector["label"] for detector in overview["detectors"]]
    responses = view["responses"]
    scorer = min(responses, key=lambda position: responses[position]["score"] is None)
    rows = [
        {"label": labels[position], "verdict": response["verdict"], "alarms": response["alarms"]}
        for position, response in responses.items()
    ]
    telemetry = {key: view[key] for key in ("title", "inRows", "first", "steps", "range", "channels")}
    return telemetry | {"scorer": labels[scorer], "response": responses[scorer], "rows": rows}
