"""Search spaces, and Optuna's next suggestion in one."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState, create_trial

from esabench.errors import EsabenchError, first_line, require, require_known

Values = dict[str, Any]

_SECTIONS = {"model": "detector.model", "threshold": "detector.threshold", "post": "post"}


def ranges_in(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the choices or the range of each setting under `model`, `threshold` and `post`, by its key in `run`."""
    for section in config:
        require_known("section of the search space", section, _SECTIONS)
    return dict(item for name, part in config.items() for item in _leaves(_SECTIONS[name], part))


class Space:
    def __init__(self, ranges: Mapping[str, Any]) -> None:
        self.ranges = dict(ranges)
        self.distributions = {key: _distribution(key, allowed) for key, allowed in ranges.items()}

    def trial(self, values: Values, state: TrialState, **fields: Any) -> FrozenTrial:
        """Return a trial to add to a study. The one without values has the detector's own settings."""
        return create_trial(state=state, params=values, distributions=self.distributions if values else {}, **fields)

    def holds(self, key: str, value: Any) -> bool:
        """Return whether a key is searched, and the value is in its range or among its choices."""
        try:
            create_trial(value=0, params={key: value}, distributions={key: self.distributions[key]})
        except (KeyError, TypeError, ValueError):
            return False
        return True

    def suggest(self, trials: Sequence[FrozenTrial], seed: int, direction: StudyDirection) -> Values:
        """Return the next settings to try. They follow from the trials and the seed alone, so a study can resume."""
        drawn = [trial for trial in trials if trial.params.keys() == self.ranges.keys()]
        own_seed = int(np.random.default_rng([seed, len(drawn)]).integers(2**32))
        study = optuna.create_study(direction=direction, sampler=optuna.samplers.TPESampler(seed=own_seed))
        for trial in drawn:  # TPE would ignore a failed trial. As one that was pruned at once, it counts as the worst.
            study.add_trial(self.trial(trial.params, TrialState.PRUNED) if trial.state == TrialState.FAIL else trial)
        return {key: _rounded(value, self.ranges[key]) for key, value in study.ask(self.distributions).params.items()}


def describe(values: Values) -> str:
    """Return a trial's settings as a user would type them."""
    typed = {key: value if isinstance(value, str) else json.dumps(value) for key, value in values.items()}
    parts = [f"{key.removeprefix('detector.')}={text}" for key, text in typed.items()]
    return " ".join(parts) or "the detector's own settings"


def _rounded(value: Any, allowed: Any) -> Any:
    """Round a drawn number to four digits (more in a narrow range), so that the printed value is the one that ran."""
    if isinstance(allowed, list) or not isinstance(value, float) or allowed["low"] == allowed["high"]:
        return value
    width = allowed["high"] - allowed["low"]
    digits = 12 if allowed.get("step") else 4  # A step must stay on its grid; only float noise goes.
    short = round(value, digits - 1 - math.floor(math.log10(min(abs(value) or width, width))))
    return float(min(max(short, allowed["low"]), allowed["high"]))


def _leaves(key: str, node: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(node, Mapping) and not {"low", "high"} & set(node):
        for name, child in node.items():
            yield from _leaves(f"{key}.{name}", child)
    elif node is not None:
        yield key, node


def _distribution(key: str, allowed: Any) -> BaseDistribution:
    advice = "write a list of choices, or {low: 1, high: 9} with log: true or a step if wanted"
    require(isinstance(allowed, list | Mapping), f"The search space of {key} is {allowed!r}; {advice}.")
    try:
        if isinstance(allowed, list):
            return CategoricalDistribution(allowed)
        is_whole = all(isinstance(value, int) for value in allowed.values())
        return (IntDistribution if is_whole else FloatDistribution)(**allowed)
    except (TypeError, ValueError) as error:
        raise EsabenchError(f"The search space of {key} cannot be used ({first_line(error)}); {advice}.") from error
