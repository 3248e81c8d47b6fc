"""Recognizing the paper's data, which is prepared and scored as the official code does, oddities included."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from esabench.config.settings import Location
from esabench.data.formats.kaggle import KaggleFolder
from esabench.data.mission.catalog import Catalog
from esabench.data.mission.mission import Mission
from esabench.data.mission.releases import RELEASES
from esabench.metrics.truth import CLIP, DROP

_CHANNELS_OF_ESA_AD = (76, 100, 48)


def is_papers_data(mission: Mission, location: Location) -> bool:
    """Return whether a mission is one of ESA-AD's, a simulated stand-in for one, or Kaggle's files."""
    is_pickled = all(member.endswith(".zip") for member in mission.reader.members())
    has_esas_name = any(Path(archive).stem == mission.source.path.stem for archive, _ in RELEASES)
    is_esas = is_pickled and (location.archive is not None or has_esas_name or mission.simulated)
    return is_esas or isinstance(mission.source, KaggleFolder)


def are_papers_tables(catalog: Catalog) -> bool:
    """Return whether tables that come without telemetry name their channels and events as one of ESA-AD's does."""
    channels = set(catalog.channels.index)
    is_numbered = channels == {f"channel_{number + 1}" for number in range(len(channels))}
    has_esas_events = all(str(event).startswith("id_") for event in catalog.events.index)
    return len(channels) in _CHANNELS_OF_ESA_AD and is_numbered and has_esas_events


def default_edge_rule(is_official: bool) -> str:
    return DROP if is_official else CLIP


def with_default_rules(config: Mapping[str, Any], is_official: bool) -> dict[str, Any]:
    """Return a config in which a null `mission.causal` or `edge_events` is replaced by the default for this data."""
    mission = dict(config["mission"])
    if mission.get("causal") is None:
        mission["causal"] = not is_official
    return {**config, "mission": mission, "edge_events": config.get("edge_events") or default_edge_rule(is_official)}
