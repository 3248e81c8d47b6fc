"""Expanding a benchmark's lists into the overrides of its `run` jobs."""

import itertools
from collections.abc import Sequence
from typing import Any

from esabench.config.composing import Config, Configs
from esabench.config.overrides import expand_sweeps, flattened, key_of, override
from esabench.config.settings import setting
from esabench.console import note
from esabench.errors import require, require_known
from esabench.experiments.launch import Planned, plan
from esabench.pipeline.job import BUDGET

CLASSICAL = ["global_std3", "global_std5", "hbos", "pcc", "iforest", "windowed_iforest", "knn"]
NETWORKS = ["dc_vae_esa_std3", "dc_vae_esa_std5", "telemanom_esa", "telemanom_esa_pruned"]
CHANCE = ["always_on", "random", "input_norm", "untrained"]
DETECTOR_SETS = {"classical": CLASSICAL, "networks": NETWORKS, "paper": CLASSICAL + NETWORKS}


class Benchmark:
    def __init__(self, configs: Configs, arguments: Sequence[str]) -> None:
        self._configs = configs
        self._own_keys = [*configs.resolve("benchmark", []), "experiment"]
        aimed = [text for text in arguments if key_of(text).startswith("overrides.")]
        own = [text for text in arguments if key_of(text).split(".")[0] in self._own_keys and text not in aimed]
        self.config = configs.resolve("benchmark", own)
        preset = [override(key, value) for key, value in flattened(setting(self.config, "settings", dict))]
        self._shared = preset + [text for text in arguments if text not in own + aimed]
        listed = flattened(setting(self.config, "overrides", dict), "overrides.")
        self._aimed = [override(key, value) for key, value in listed] + aimed

    def jobs(self) -> list[Planned]:
        jobs = [job for shared in expand_sweeps(self._shared) for job in self._expand(shared)]
        if skipped := [job for job in jobs if self._skips(job)]:
            note("KNN is left out on the full channel sets, where it is a job for a GPU; full_knn=true includes it.")
            jobs = [job for job in jobs if job not in skipped]
        require(jobs, "These lists leave no job to run; check missions, phases, channel_sets and detectors.")
        detectors = {_value(job, "detector") for job in jobs}
        for text in self._aimed:
            require_known("detector in overrides", key_of(text).split(".")[1], detectors)
        return plan(self._configs, jobs, self._own_keys)

    def _skips(self, job: list[str]) -> bool:
        is_full_knn = (_value(job, "detector"), _value(job, "channels")) == ("knn", "full")
        named = _value(self._shared, "detector") or (self.config["detectors"] and "knn" in self._list("detectors"))
        return is_full_knn and not named and not setting(self.config, "full_knn", bool)

    def _expand(self, shared: list[str]) -> list[list[str]]:
        """A singular key among the shared overrides replaces its list."""
        missions = [_value(shared, "mission")] if _value(shared, "mission") else self._list("missions")
        phase = _value(shared, "phase")
        phases = [phase] if phase else None if self.config["phases"] in (None, "all") else self._list("phases")
        common = [text for text in shared if key_of(text) not in ("mission", "phase", "detector")]
        data_keys = [text for text in common if not key_of(text).startswith("detector.")]
        defaults = {
            mission: self._configs.resolve("run", [f"mission={mission}", *data_keys], self._own_keys)
            for mission in missions
        }
        for name in phases or []:
            require_known(
                "phase",
                name,
                [known for config in defaults.values() for known in config["mission"]["phases"]],
            )

        has_seeds = self.config["seeds"] not in (None, []) and not _value(shared, "seed")
        seeds = [f"seed={','.join(map(str, self._list('seeds')))}"] if has_seeds else []
        jobs = []
        for mission, config in defaults.items():
            own_phases = [name for name in config["mission"]["phases"] if phases is None or name in phases]
            if phases is None and (self.config["phases"] is None or not own_phases):
                own_phases = [config["phase"]]
            fixed_set = _value(shared, "channels") or self.config["channel_sets"] is None
            channel_sets = [config["channels"]] if fixed_set else self._list("channel_sets")
            chosen = self._detectors(shared, config)
            detectors = dict.fromkeys(chosen + self._chance())
            for channels, name, detector in itertools.product(channel_sets, own_phases, detectors):
                place = [f"mission={mission}", override("phase", name), override("channels", channels)]
                rest = [text for text in (common if detector in chosen else data_keys) if key_of(text) != "channels"]
                jobs += expand_sweeps([*place, f"detector={detector}", *seeds, *rest, *self._for(detector)])
        return jobs

    def _detectors(self, shared: list[str], config: Config) -> list[str]:
        if chosen := _value(shared, "detector"):
            return [chosen]
        default = config["mission"]["presets"].get("detectors", "classical")
        names = [default] if self.config["detectors"] is None else self._list("detectors")
        return list(dict.fromkeys(each for name in names for each in DETECTOR_SETS.get(name, [name])))

    def _chance(self) -> list[str]:
        chance = setting(self.config, "chance", bool, list)
        return CHANCE * chance if isinstance(chance, bool) else list(chance)

    def _for(self, detector: str) -> list[str]:
        prefix = f"overrides.{detector}."
        aimed = [text.replace(prefix, "detector.", 1) for text in self._aimed if key_of(text).startswith(prefix)]
        aimed = [
            text.replace("detector.", "", 1) if key_of(text).startswith("detector.post.") else text for text in aimed
        ]
        # One detector's own budget counts before the one for all.
        return aimed + [f"{key}=null" for key in BUDGET if _value(aimed, f"detector.model.{key}")]

    def _list(self, key: str) -> list[Any]:
        value = setting(self.config, key, list, str, int)
        return list(value) if isinstance(value, list) else [value]


def _value(overrides: Sequence[str], key: str) -> str | None:
    """The last value given for a key, as it is written."""
    values = [text.partition("=")[2].strip("'\"") for text in overrides if key_of(text) == key]
    return values[-1] if values and values[-1] != "null" else None
