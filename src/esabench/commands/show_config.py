"""`--cfg`, which prints a command's config instead of running it."""

from collections.abc import Sequence

from esabench.config.composing import Configs
from esabench.config.overrides import expand_sweeps, partition


def show_config(configs: Configs, command: str, arguments: Sequence[str], part: str, resolve: bool) -> None:
    """Print a command's config. A command that runs several jobs gets a YAML document for each."""
    if command in ("benchmark", "doctor"):
        from esabench.experiments.benchmark import Benchmark

        documents = [("run", planned.overrides) for planned in Benchmark(configs, arguments).jobs()]
    elif command in ("tune", "export", "check"):
        own, rest = partition(arguments, list(configs.resolve(command, [])))
        documents = [(command, own), ("run", rest)]
    else:
        documents = [(command, overrides) for overrides in expand_sweeps(arguments)]
    print("---\n".join(configs.as_yaml(name, overrides, part, resolve) for name, overrides in documents), end="")
