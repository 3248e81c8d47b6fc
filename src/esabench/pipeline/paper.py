"""Whether a job has the paper's settings."""

from esabench.config.composing import Config, Configs
from esabench.config.overrides import flattened, override
from esabench.dataset.official_rules import with_default_rules
from esabench.pipeline.job import Job

_MISSIONS = ("mission1", "mission2")
_DATA_KEYS = ("period", "start", "end", "test_start", "validation_start", "monotonic", "causal", "telecommands")
_HARMLESS = ("detector.model.cuda_graph",)


def departures(job: Job) -> list[str]:
    """Return the keys in which a job differs from the paper's for its place and detector, and any edited files."""
    configs, config = Configs(), job.settled_config
    if job.location.name not in _MISSIONS:
        return ["mission"]
    if job.name not in configs.options("detector"):
        return ["detector"]
    place = {"mission": job.location.name, "detector": job.name}
    keys = [f"{group}={name}" for group, name in place.items()]
    default = configs.resolve("run", keys + [override(key, config[key]) for key in ("phase", "channels")])
    ours, papers = _settings(config | {"detector": job.detector}), _settings(with_default_rules(default, True))
    keys = [key for key in ours | papers if ours.get(key) != papers.get(key) and key not in _HARMLESS]
    edited = [name for name, state in (job.code | job.metric_code).items() if state.startswith("edited")]
    return keys + edited


def _settings(config: Config) -> Config:
    mission = {key: config["mission"][key] for key in (*_DATA_KEYS, "lightweight", "phases")}
    return dict(
        flattened(
            {"mission": mission}
            | {key: config.get(key) for key in ("split", "beta", "edge_events", "detector", "post")}
        )
    )
