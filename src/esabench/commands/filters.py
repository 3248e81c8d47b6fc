"""The keys by which `report` and `runs` choose among the stored runs."""

from collections.abc import Mapping

from esabench.config.overrides import key_of

FILTERS = {
    "mission": "missions",
    "phase": "phases",
    "channels": "channel_sets",
    "detector": "detectors",
    "split": "splits",
}
"""Each filter's key in a run's record, and on the command line."""


def in_plural(argument: str, filters: Mapping[str, str]) -> str:
    """Return an argument with a singular key made plural: `detector=hbos` becomes `detectors=hbos`."""
    key = key_of(argument)
    return argument.replace(key, filters.get(key, key), 1)
