"""Which runs belong to the code and the data that were last asked for, and which are superseded."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from esabench.config.overrides import flattened
from esabench.identity.keys import Code, differences
from esabench.store.migrate import edge_rule_of
from esabench.store.runs import Request, StoredRun, last_request

# Keys that do not make a separate entry: they say where and how a job ran, or are accounted for elsewhere.
_HOW_IT_RAN = ("paths", "device", "timeout", "force", "keep_model", "part_of")
_IGNORED_KEYS = (*_HOW_IT_RAN, "seed", "tie_decimals", "max_epochs", "max_steps", "edge_events")
_IGNORED_NESTED_KEYS = ("silence_always_on", "mission.path", "mission.trust_pickles", "detector.output")
_OF_A_SERIES = ("mission.name", "mission.test_start")

_settings: WeakKeyDictionary[StoredRun, dict[str, Any]] = WeakKeyDictionary()
_entry_keys: WeakKeyDictionary[StoredRun, str] = WeakKeyDictionary()


def settings_of(run: StoredRun) -> dict[str, Any]:
    """Return what can tell two runs of a detector apart, under the keys that a user would type."""
    if run not in _settings:
        ignored = _IGNORED_KEYS if run.config.get("refit_every") else (*_IGNORED_KEYS, "refit_every", "refit_on")
        config = {key: value for key, value in run.config.items() if key not in ignored}
        if config.get("refit_on") is None:
            config.pop("refit_on", None)
        settings = {key: value for key, value in flattened(config) if key not in _IGNORED_NESTED_KEYS and value != {}}
        _settings[run] = settings | {"edge_events": edge_rule_of(run.config), "silenced": bool(run.record.silenced)}
    return _settings[run]


def entry_key(run: StoredRun) -> str:
    """Return a text that is equal for the runs of one entry."""
    if run not in _entry_keys:
        _entry_keys[run] = _as_key(run.record.place, settings_of(run))
    return _entry_keys[run]


def label_key(run: StoredRun) -> str:
    """Return a text that is equal for the runs that share a label: those of one entry, on all series of a collection.

    Labels are stored under it, so it must stay the same for a stored run.
    """
    part_of = run.record.part_of
    if not part_of:
        return entry_key(run)
    settings = settings_of(run) | {"silenced": run.config["silence_always_on"]}
    return _as_key([part_of.collection, part_of.variant], settings | dict.fromkeys(_OF_A_SERIES))


def _as_key(data: object, settings: dict[str, Any]) -> str:
    # An unset key counts as absent, as it is in runs from before it was added. For a detector, None is a value.
    settings = {key: value for key, value in settings.items() if value is not None or key.startswith("detector.")}
    return json.dumps([data, settings], sort_keys=True, default=str)


@dataclass
class _Current:
    """The code, seeds and rankings of the runs that have been accepted as current so far."""

    code: dict[tuple[str, ...], Code] = field(default_factory=lambda: defaultdict(dict))
    """By ranking and detector."""
    has_code: dict[tuple[str, str], bool] = field(default_factory=dict)
    """By ranking and entry. False for runs that recorded no code."""
    seeds: set[tuple[str, str, int | None]] = field(default_factory=set)
    ranking: dict[tuple[str, str | None], str] = field(default_factory=dict)
    """By entry and the mission's path."""

    def accept(self, run: StoredRun, request: Request) -> bool:
        """Return whether a run agrees with all that were asked for after it, and take note of it if so."""
        ranking, entry, seed = run.record.comparable, entry_key(run), run.record.seed
        code = self.code[(*run.record.place, ranking, run.detector)]
        on_these_files = entry, run.config["mission"]["path"]
        if (ranking, entry, seed) in self.seeds:
            return False
        if self.ranking.get(on_these_files, ranking) != ranking:  # The files, or the metrics' code, have changed since.
            return False
        if self.has_code.get((ranking, entry)) not in (None, request.code is not None):
            return False
        if differences(code, request.code or {}):
            return False
        code.update(request.code or {})
        self.has_code[ranking, entry] = request.code is not None
        self.seeds.add((ranking, entry, seed))
        self.ranking[on_these_files] = ranking
        return True


def split_superseded(runs: Iterable[StoredRun]) -> tuple[list[StoredRun], list[StoredRun]]:
    """Return the current runs and the superseded ones, each in the order given.

    Within a ranking, all runs of one detector are of one version of its code: the one that was last asked for.
    """
    distinct = list({run.folder: run for run in runs}.values())
    requests = {run: last_request(run) for run in distinct}
    settled, current = _Current(), set()
    for run in sorted(distinct, key=lambda each: requests[each].time, reverse=True):
        if settled.accept(run, requests[run]):
            current.add(run)
    return [run for run in distinct if run in current], [run for run in distinct if run not in current]


def behind_elsewhere(runs: Iterable[StoredRun]) -> set[StoredRun]:
    """Return the current runs whose detector has since been run with other code, on other data."""
    requests = {run: last_request(run) for run in runs}
    newest: dict[str, Code] = defaultdict(dict)
    behind = set()
    for run in sorted(requests, key=lambda each: requests[each].time, reverse=True):
        code = requests[run].code or {}
        if differences(newest[run.detector], code):
            behind.add(run)
        newest[run.detector] = code | newest[run.detector]
    return behind
