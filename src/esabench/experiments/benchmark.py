"""Expanding a benchmark's lists into the overrides of its `run` jobs."""

import itertools
from collections.abc import Sequence
from typing import Any

from esabench.config.composing import Config, Configs, keys_of
from esabench.config.overrides import expand_sweeps, flattened, key_of, override
from esabench.config.settings import setting
from esabench.console import note
from esabench.errors import require, require_known
from esabench.experiments.collection import Collection, jobs_on
from esabench.experiments.launch import Planned, Planner, plan, require_own_labels
from esabench.pipeline.job import BUDGET

CLASSICAL = ["global_std3", "global_std5", "hbos", "pcc", "iforest", "windowed_iforest", "knn"]
NETWORKS = ["dc_vae_esa_std3", "dc_vae_esa_std5", "telemanom_esa", "telemanom_esa_pruned"]
CHANCE = ["always_on", "random", "input_norm", "untrained"]
MODERN_NETWORKS = ["usad", "tranad", "omni_anomaly", "anomaly_transformer", "gdn", "patchtst", "timesnet", "tcn"]
MODERN = [*MODERN_NETWORKS, "sub_pca", "kmeans", "matrix_profile"]
DETECTOR_SETS = {"classical": CLASSICAL, "networks": NETWORKS, "paper": CLASSICAL + NETWORKS, "modern": MODERN}


class Benchmark:
    def __init__(self, configs: Configs, arguments: Sequence[str]) -> None:
        self._configs = configs
        self._own_keys = [*keys_of("benchmark"), "experiment"]
        per_detector = [text for text in arguments if key_of(text).startswith("overrides.")]
        own = [text for text in arguments if key_of(text).split(".")[0] in self._own_keys and text not in per_detector]
        self.config = configs.resolve("benchmark", own)
        preset = [override(key, value) for key, value in flattened(setting(self.config, "settings", dict))]
        self._shared = preset + [text for text in arguments if text not in own + per_detector]
        listed = flattened(setting(self.config, "overrides", dict), "overrides.")
        self._per_detector = [override(key, value) for key, value in listed] + per_detector
        self.collection = None
        if any(self.config["collection"].values()):
            self.collection = Collection(configs, self.config, self._shared)
            self._shared = ["mission=custom", *self._shared]

    def jobs(self) -> list[Planned]:
        jobs = [job for shared in expand_sweeps(self._shared) for job in self._expand(shared)]
        kept = [job for job in jobs if not self._is_unrequested_full_knn(job)]
        if len(kept) < len(jobs):
            note("KNN is left out on the full channel sets, where it is a job for a GPU; full_knn=true includes it.")
        require(kept, "These lists leave no job to run; check missions, phases, channel_sets and detectors.")
        detectors = {_last_value(job, "detector") for job in kept}
        for text in self._per_detector:
            require_known("detector in overrides", key_of(text).split(".")[1], detectors)
        if self.collection:
            planned = jobs_on(Planner(self._configs, self._own_keys), self.collection, self.collection.members(), kept)
        else:
            planned = plan(self._configs, kept, self._own_keys)
        require_own_labels((each.job for each in planned), "name each, as in overrides.hbos.label=TEXT")
        return planned

    def _is_unrequested_full_knn(self, job: list[str]) -> bool:
        if (_last_value(job, "detector"), _last_value(job, "channels")) != ("knn", "full"):
            return False
        if _last_value(self._shared, "detector") or setting(self.config, "full_knn", bool):
            return False
        return not self.config["detectors"] or "knn" not in self._list("detectors")

    def _expand(self, shared: list[str]) -> list[list[str]]:
        """Return the overrides of each job. A singular key among the shared overrides replaces its list."""
        mission = _last_value(shared, "mission")
        common = [text for text in shared if key_of(text) not in ("mission", "phase", "detector")]
        data_keys = [text for text in common if key_of(text).split(".")[0] not in ("detector", "threshold", "label")]
        defaults = {
            name: self._configs.resolve("run", [f"mission={name}", *data_keys], self._own_keys)
            for name in ([mission] if mission else self._list("missions"))
        }
        known_phases = [phase for config in defaults.values() for phase in config["mission"]["phases"]]
        for named in self._named_phases(shared) or []:
            require_known("phase", named, known_phases)

        seeds = []
        if self.config["seeds"] not in (None, []) and not _last_value(shared, "seed"):
            seeds = [f"seed={','.join(map(str, self._list('seeds')))}"]
        jobs = []
        for name, config in defaults.items():
            chosen = self._detectors(shared, config)
            detectors = dict.fromkeys(chosen + self._chance())
            places = itertools.product(self._channel_sets(shared, config), self._phases(shared, config))
            for (channels, phase), detector in itertools.product(places, detectors):
                place = [f"mission={name}", override("phase", phase), override("channels", channels)]
                own_keys = common if detector in chosen else data_keys  # A chance baseline takes no detector's keys.
                rest = [text for text in own_keys if key_of(text) != "channels"]
                jobs += expand_sweeps([*place, f"detector={detector}", *seeds, *rest, *self._overrides_for(detector)])
        return jobs

    def _named_phases(self, shared: list[str]) -> list[str] | None:
        phase = _last_value(shared, "phase")
        if phase:
            return [phase]
        return None if self.config["phases"] in (None, "all") else self._list("phases")

    def _phases(self, shared: list[str], mission: Config) -> list[str | None]:
        """Return the phases to run of one mission, given its default config."""
        named, own = self._named_phases(shared), list(mission["mission"]["phases"])
        if named is not None:
            return [phase for phase in own if phase in named]
        if self.config["phases"] == "all" and own:
            return own
        return [mission["phase"]]

    def _channel_sets(self, shared: list[str], mission: Config) -> list[str | list[str]]:
        if _last_value(shared, "channels") or self.config["channel_sets"] is None:
            return [mission["channels"]]
        return self._list("channel_sets")

    def _detectors(self, shared: list[str], mission: Config) -> list[str]:
        chosen = _last_value(shared, "detector")
        if chosen:
            return [chosen]
        default = mission["mission"]["presets"].get("detectors", "classical")
        names = [default] if self.config["detectors"] is None else self._list("detectors")
        return list(dict.fromkeys(each for name in names for each in DETECTOR_SETS.get(name, [name])))

    def _chance(self) -> list[str]:
        chance = setting(self.config, "chance", bool, list)
        if isinstance(chance, list):
            return chance
        return CHANCE if chance else []

    def _overrides_for(self, detector: str) -> list[str]:
        """Return the keys under `overrides.DETECTOR` as keys of that detector's job."""
        prefix, per_detector = f"overrides.{detector}.", []
        whole_keys = f"{prefix}threshold", f"{prefix}label"
        for text in self._per_detector:
            if key_of(text).startswith((f"{prefix}post.", f"{prefix}refit_")) or key_of(text) in whole_keys:
                per_detector.append(text.replace(prefix, "", 1))
            elif key_of(text).startswith(prefix):
                per_detector.append(text.replace(prefix, "detector.", 1))
        # A detector's own max_epochs or max_steps replaces the shared one.
        return per_detector + [f"{key}=null" for key in BUDGET if _last_value(per_detector, f"detector.model.{key}")]

    def _list(self, key: str) -> list[Any]:
        """Return a key's list. A single value stands for a list of one."""
        value = setting(self.config, key, list, str, int)
        return list(value) if isinstance(value, list) else [value]


def _last_value(overrides: Sequence[str], key: str) -> str | None:
    """Return the last value given for a key, as it is written, or None."""
    values = [text.partition("=")[2].strip("'\"") for text in overrides if key_of(text) == key]
    return values[-1] if values and values[-1] != "null" else None
