"""Search spaces, and Optuna's next suggestion in one."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from esabench.errors import EsabenchError, first_line, require, require_known

Values = dict[str, Any]

_SECTIONS = {"model": "detector.model", "threshold": "detector.threshold", "post": "post"}


class Space:
    """A search space: a list of choices or a range for each setting under `model`, `threshold` and `post`."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        try:
            import optuna
        except ImportError as error:
            raise EsabenchError("tune needs Optuna; install the extra: pip install 'esabench[tune]'.") from error
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        for section in config:
            require_known("section of the search space", section, _SECTIONS)
        self.ranges = dict(item for name, part in config.items() for item in _leaves(_SECTIONS[name], part))
        self._distributions = {key: _distribution(key, allowed) for key, allowed in self.ranges.items()}

    def leave_out(self, key: str) -> None:
        self.ranges.pop(key, None)
        self._distributions.pop(key, None)

    def suggest(self, tried: Sequence[tuple[Values, float]], seed: int) -> Values:
        """Return the next settings to try. They follow from the trials and the seed alone, so a study can resume."""
        import optuna

        own_seed = int(np.random.default_rng([seed, len(tried)]).integers(2**32))
        study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=own_seed))
        for values, objective in tried:
            study.add_trial(
                optuna.trial.create_trial(params=values, distributions=self._distributions, value=objective)
            )
        drawn = study.ask(self._distributions).params
        return {key: _rounded(value, self.ranges[key]) for key, value in drawn.items()}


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


def _distribution(key: str, allowed: Any) -> Any:
    from optuna import distributions

    advice = "write a list of choices, or {low: 1, high: 9} with log: true or a step if wanted"
    require(isinstance(allowed, list | Mapping), f"The search space of {key} is {allowed!r}; {advice}.")
    try:
        if isinstance(allowed, list):
            return distributions.CategoricalDistribution(allowed)
        is_whole = all(isinstance(value, int) for value in allowed.values())
        return (distributions.IntDistribution if is_whole else distributions.FloatDistribution)(**allowed)
    except (TypeError, ValueError) as error:
        raise EsabenchError(f"The search space of {key} cannot be used ({first_line(error)}); {advice}.") from error
