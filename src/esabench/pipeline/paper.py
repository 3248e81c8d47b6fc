"""Finding the settings in which a run differs from the ESA-ADB paper."""

from esabench.config.composing import Config, Configs
from esabench.config.overrides import flattened, override
from esabench.dataset.official_rules import with_default_rules
from esabench.identity.keys import Code

_MISSIONS = ("mission1", "mission2")
_DATA_KEYS = ("period", "start", "end", "test_start", "validation_start", "monotonic", "causal", "telecommands")
_SPEED_ONLY = ("detector.model.cuda_graph",)


def departures(config: Config, code: Code) -> list[str]:
    """Return the keys in which a run's config differs from the paper's, and esabench's files that were edited."""
    configs, mission, detector = Configs(), config["mission"]["name"], str(config["detector"]["name"])
    if mission not in _MISSIONS:
        return ["mission"]
    if detector not in configs.options("detector"):
        return ["detector"]
    keys = [f"mission={mission}", f"detector={detector}"]
    default = configs.resolve("run", keys + [override(key, config[key]) for key in ("phase", "channels")])
    ours, papers = _settings(config), _settings(with_default_rules(default, True))
    keys = [key for key in ours | papers if ours.get(key) != papers.get(key) and key not in _SPEED_ONLY]
    edited = [name for name, state in code.items() if state.startswith("edited")]
    return keys + edited


def _settings(config: Config) -> Config:
    mission = {key: config["mission"][key] for key in (*_DATA_KEYS, "lightweight", "phases")}
    others = {key: config.get(key) for key in ("split", "beta", "edge_events", "detector", "post", "refit_every")}
    return dict(flattened({"mission": mission} | others))
